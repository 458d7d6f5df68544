#include "core/pictures/motion_plot.h"

#include <algorithm>

namespace cudafilters {
namespace {

constexpr std::int64_t kLeft = 110;
constexpr std::int64_t kWidth = 900;
constexpr std::int64_t kRight = 50;
constexpr std::int64_t kTitle = 50;
constexpr std::int64_t kHeight = 180;
constexpr std::int64_t kBottom = 70;
constexpr std::int64_t kPanels = 3;
constexpr Colour kInk{0.1F, 0.1F, 0.1F};
constexpr Colour kRule{0.86F, 0.86F, 0.86F};
constexpr Colour kShade{1, 0.8F, 0.8F};
// Told apart with any kind of colour vision.
constexpr std::array<Colour, 3> kAxisColours{{{0, 0.45F, 0.7F}, {0.9F, 0.6F, 0}, {0, 0.62F, 0.45F}}};

using Curve = std::vector<double>;

// The least of 1, 2, 5, 10 and so on, up or down, that is at least `least`.
double RoundStep(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  const double digit = least / decade;
  return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

class MotionChart {
 public:
  explicit MotionChart(const StabilizeResult& result)
      : volumes_(static_cast<std::int64_t>(result.volumes.size())), doubtful_(result.DoubtfulVolumes()) {
    picture.Fill(0, 0, picture.width, picture.height, {1, 1, 1});
    const auto step = static_cast<std::int64_t>(RoundStep(std::max(static_cast<double>(volumes_) / 10, 1.0)));
    const std::int64_t bottom = kPanels * (kTitle + kHeight);
    for (std::int64_t volume = 0; volume < volumes_; volume += step) {
      picture.Fill(X(volume), bottom, 1, 6, kInk);
      picture.Write(X(volume) - WidthOf(Concat(volume)) / 2, bottom + 12, Concat(volume), kInk);
    }
    const std::string caption = doubtful_.empty() ? "VOLUME" : "VOLUME - SHADED IF DOUBTFUL";
    picture.Write(kLeft + (kWidth - WidthOf(caption)) / 2, bottom + 42, caption, kInk);
  }

  void AddPanel(const std::string& title, const std::vector<Curve>& curves) {
    const std::int64_t top = kTitle + panels_++ * (kTitle + kHeight);
    double low = 0;
    double high = 0;
    for (const Curve& curve : curves) {
      low = std::min(low, *std::min_element(curve.begin(), curve.end()));
      high = std::max(high, *std::max_element(curve.begin(), curve.end()));
    }
    const double step = RoundStep(std::max(high - low, 0.01) / 5);
    const auto lowest = static_cast<int>(std::floor(low / step));
    const int highest = std::max(static_cast<int>(std::ceil(high / step)), lowest + 1);
    const auto y = [&](double value) {
      return top + std::llround(kHeight * (highest - value / step) / (highest - lowest));
    };

    const std::int64_t band = std::max<std::int64_t>(kWidth / volumes_, 2);
    for (const std::int64_t volume : doubtful_) {
      picture.Fill(X(volume) - band / 2, top, band, kHeight, kShade);
    }
    for (int mark = lowest; mark <= highest; ++mark) {
      const std::string label = Concat(std::uppercase, mark * step);
      picture.Fill(kLeft, y(mark * step), kWidth, 1, mark == lowest ? kInk : kRule);
      picture.Write(kLeft - 10 - WidthOf(label), y(mark * step) - Picture::kLetterHeight / 2, label, kInk);
    }
    picture.Fill(kLeft, top, 1, kHeight, kInk);
    std::int64_t x = picture.Write(kLeft, top - 26, title, kInk);
    for (std::size_t axis = 0; axis < curves.size(); ++axis) {
      const Colour& colour = curves.size() > 1 ? kAxisColours[axis] : kInk;
      x = picture.Write(x, top - 26, curves.size() > 1 ? Concat("   ", "XYZ"[axis]) : "", colour);
      for (std::int64_t volume = 1; volume < volumes_; ++volume) {
        Line(X(volume - 1), y(curves[axis][volume - 1]), X(volume), y(curves[axis][volume]), colour);
      }
    }
  }

  Picture picture{kLeft + kWidth + kRight, kPanels*(kTitle + kHeight) + kBottom};

 private:
  std::int64_t X(std::int64_t volume) const { return kLeft + kWidth * (2 * volume + 1) / (2 * volumes_); }

  void Line(std::int64_t x0, std::int64_t y0, std::int64_t x1, std::int64_t y1, const Colour& colour) {
    const auto steps = std::max<std::int64_t>({x1 - x0, std::abs(y1 - y0), 1});
    for (std::int64_t i = 0; i <= steps; ++i) {
      picture.Fill(x0 + (x1 - x0) * i / steps, y0 + (y1 - y0) * i / steps - 1, 2, 2, colour);
    }
  }

  std::int64_t volumes_;
  std::vector<std::int64_t> doubtful_;
  std::int64_t panels_ = 0;
};

}  // namespace

Picture Plot(const StabilizeResult& result) {
  std::vector<Curve> shifts(3);
  std::vector<Curve> turns(3);
  Curve displacements;
  for (const VolumeMotion& volume : result.volumes) {
    for (int axis = 0; axis < 3; ++axis) {
      shifts[axis].push_back(volume.translation[axis]);
      turns[axis].push_back(volume.radians[axis] * 180 / kPi);
    }
    displacements.push_back(volume.framewiseDisplacement);
  }
  MotionChart chart(result);
  chart.AddPanel("TRANSLATION IN MM", shifts);
  chart.AddPanel("ROTATION IN DEGREES", turns);
  chart.AddPanel("FRAMEWISE DISPLACEMENT IN MM", {displacements});
  return std::move(chart.picture);
}

}  // namespace cudafilters
