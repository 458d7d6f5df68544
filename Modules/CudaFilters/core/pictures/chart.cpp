#include "core/pictures/chart.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "core/base/error.h"

namespace cudafilters {
namespace {

constexpr int kMostSteps = 7;
constexpr std::int64_t kTickLength = 5;
constexpr std::int64_t kHalfDigit = 5;  // From the middle of a digit down to its baseline.

// Enough digits to tell a tick from its neighbours, and to spell out numbers under a million.
std::string TickText(double value, double step) {
  const double digits = value == 0 ? 1 : std::floor(std::log10(std::abs(value))) - std::floor(std::log10(step)) + 1;
  return Concat(std::setprecision(std::max(static_cast<int>(digits), 6)), value);
}

std::int64_t Along(const ChartAxis& axis, double value, std::int64_t pixels) {
  return std::llround(axis.Share(value) * static_cast<double>(pixels - 1));
}

void MarkBelow(Picture& picture, const PixelBox& box, const ChartAxis& axis, const Colour& ink) {
  for (const auto& [value, text] : axis.ticks) {
    const std::int64_t x = box.left + Along(axis, value, box.width);
    picture.Fill(x, box.top + box.height, 1, kTickLength, ink);
    picture.Write(x, box.top + box.height + kTickLength + Picture::kFontSize + 1, text, ink, Anchor::Middle);
  }
}

void MarkBeside(Picture& picture, const PixelBox& box, const ChartAxis& axis, const Colour& ink, bool onLeft) {
  const std::int64_t x = onLeft ? box.left - kTickLength : box.left + box.width;
  for (const auto& [value, text] : axis.ticks) {
    const std::int64_t y = box.top + box.height - 1 - Along(axis, value, box.height);
    picture.Fill(x, y, kTickLength, 1, ink);
    picture.Write(onLeft ? x - kTickLength : x + 2 * kTickLength, y + kHalfDigit, text, ink,
                  onLeft ? Anchor::Right : Anchor::Left);
  }
}

}  // namespace

double RoundStep(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  const double digit = least / decade;
  return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

Colour Shade(double share) {
  constexpr std::array<Colour, 5> kStops{
      {{0.2F, 0.15F, 0.55F}, {0.15F, 0.4F, 0.7F}, {0.1F, 0.62F, 0.6F}, {0.45F, 0.8F, 0.35F}, {1, 0.92F, 0.15F}}};
  const double place = (share > 0 ? std::min(share, 1.0) : 0) * (kStops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), kStops.size() - 2);
  const auto beyond = static_cast<float>(place - static_cast<double>(stop));
  Colour colour{};
  for (int channel = 0; channel < 3; ++channel) {
    colour[channel] = (1 - beyond) * kStops[stop][channel] + beyond * kStops[stop + 1][channel];
  }
  return colour;
}

ChartAxis ChartAxis::Between(double low, double high, double leastStep) {
  constexpr double kSlack = 1e-9;
  ChartAxis axis{low, high > low ? high : low + std::max(std::abs(low), 1.0)};
  const double step = RoundStep(std::max(axis.high / kMostSteps - low / kMostSteps, leastStep));
  const double first = std::ceil(low / step - kSlack);
  for (int i = 0; i <= kMostSteps && first + i <= axis.high / step + kSlack; ++i) {
    axis.ticks.push_back({(first + i) * step, TickText((first + i) * step, step)});
  }
  return axis;
}

ChartAxis ChartAxis::Around(double low, double high) {
  const double step = RoundStep((high > low ? high - low : 1) / (kMostSteps - 2));
  return Between(step * std::floor(low / step), step * std::ceil(high / step), 0.99 * step);
}

ChartAxis ChartAxis::OfCounts(double most) {
  ChartAxis axis{-0.3, std::log10(std::max(most, 10.0))};
  for (int decade = 0; decade <= axis.high; ++decade) {
    std::string text = "1" + std::string(decade % 3, '0');
    for (int group = 0; group < decade / 3; ++group) {
      text += ",000";
    }
    axis.ticks.push_back({static_cast<double>(decade), text});
  }
  return axis;
}

double Chart::X(double value) const {
  return static_cast<double>(box_.left) + across_.Share(value) * static_cast<double>(box_.width - 1);
}

double Chart::Y(double value) const {
  return static_cast<double>(box_.top) + (1 - up_.Share(value)) * static_cast<double>(box_.height - 1);
}

void Chart::DrawRules() {
  for (const ChartAxis::Tick& tick : up_.ticks) {
    picture_.Fill(box_.left, std::llround(Y(tick.value)), box_.width, 1, {0.88F, 0.88F, 0.88F});
  }
}

void Chart::DrawBar(double left, double right, double bottom, double top, const Colour& colour) {
  const std::int64_t x = std::llround(X(left));
  const std::int64_t y = std::llround(Y(top));
  picture_.Fill(x, y, std::llround(X(right)) - x + 1, std::llround(Y(bottom)) - y + 1, colour);
}

void Chart::DrawCurve(const std::vector<double>& values, const Colour& colour) {
  constexpr double kReach = 1.4;  // A pixel's cover falls to nothing at this distance from the line.
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double x0 = X(static_cast<double>(i - 1));
    const double y0 = Y(values[i - 1]);
    const double dx = X(static_cast<double>(i)) - x0;
    const double dy = Y(values[i]) - y0;
    for (std::int64_t y = std::llround(y0 + std::min(dy, 0.0) - kReach);
         y <= std::llround(y0 + std::max(dy, 0.0) + kReach); ++y) {
      for (std::int64_t x = std::llround(x0 - kReach); x <= std::llround(x0 + dx + kReach); ++x) {
        const double px = static_cast<double>(x) - x0;
        const double py = static_cast<double>(y) - y0;
        const double along = std::clamp((px * dx + py * dy) / (dx * dx + dy * dy), 0.0, 1.0);
        const double cover = kReach - std::hypot(px - along * dx, py - along * dy);
        picture_.Set(x, y, colour, static_cast<float>(std::clamp(cover, 0.0, 1.0)));
      }
    }
  }
}

void Chart::DrawAxes(const std::string& acrossTitle, const std::string& upTitle) {
  const std::int64_t bottom = box_.top + box_.height;
  picture_.Fill(box_.left - 1, box_.top, 1, box_.height, kInk);
  picture_.Fill(box_.left, bottom - 1, box_.width, 1, kInk);
  MarkBelow(picture_, box_, across_, kInk);
  MarkBeside(picture_, box_, up_, kInk, true);
  picture_.Write(box_.left + box_.width / 2, bottom + 46, acrossTitle, kInk, Anchor::Middle);
  picture_.Write(box_.left, box_.top - 12, upTitle, kInk);
}

void DrawColourBar(Picture& picture, const PixelBox& box, const ChartAxis& axis, const Colour& ink) {
  const std::int64_t length = std::max(box.width, box.height);
  const bool upright = box.height == length;
  for (std::int64_t i = 0; i < length; ++i) {
    const Colour colour = Shade(static_cast<double>(i) / static_cast<double>(length - 1));
    if (upright) {
      picture.Fill(box.left, box.top + length - 1 - i, box.width, 1, colour);
    } else {
      picture.Fill(box.left + i, box.top, 1, box.height, colour);
    }
  }
  if (upright) {
    MarkBeside(picture, box, axis, ink, false);
  } else {
    MarkBelow(picture, box, axis, ink);
  }
}

}  // namespace cudafilters
