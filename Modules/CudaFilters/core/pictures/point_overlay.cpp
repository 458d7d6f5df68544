#include "core/pictures/point_overlay.h"

#include <algorithm>

#include "core/pictures/panels.h"

namespace cudafilters {
namespace {

constexpr Colour kFixed{0.1F, 0.5F, 1};
constexpr Colour kMoving{1, 0.55F, 0.1F};

using Points = std::vector<Vec3>;

struct Direction {
  const char* name;
  int across;
  int up;
};

// A cube about both sets. It may leave out a few strays, which would shrink the rest to a dot.
struct Window {
  Window(const Points& a, const Points& b) {
    for (int axis = 0; axis < 3; ++axis) {
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
      for (const Points* points : {&a, &b}) {
        std::vector<double> values(points->size());
        std::transform(points->begin(), points->end(), values.begin(), [&](const Vec3& p) { return p[axis]; });
        const auto strays = static_cast<std::ptrdiff_t>(values.size() / 500);
        std::nth_element(values.begin(), values.begin() + strays, values.end());
        low = std::min(low, values[strays]);
        std::nth_element(values.begin(), values.begin() + strays, values.end(), std::greater<>());
        high = std::max(high, values[strays]);
      }
      centre[axis] = (low + high) / 2;
      side = std::max(side, 1.1 * (high - low));
    }
  }

  Vec3 centre;
  double side = std::numeric_limits<double>::min();
};

// How much of each pixel the points cover, from 0 to 1. Fewer points get larger dots.
std::vector<float> Coverage(const Points& points, const Window& window, const Direction& direction) {
  const int radius = points.size() < 300 ? 3 : points.size() < 5000 ? 1 : 0;
  const float opacity = radius > 0 ? 0.8F : std::clamp(20000 / static_cast<float>(points.size()), 0.05F, 0.7F);
  std::vector<float> coverage(kPanelSide * kPanelSide);
  for (const Vec3& point : points) {
    const Vec3 place = (kPanelSide / window.side) * (point - window.centre);
    const double x = 0.5 * kPanelSide + place[direction.across];
    const double y = 0.5 * kPanelSide - place[direction.up];
    if (!(std::min(x, y) >= radius && std::max(x, y) < static_cast<double>(kPanelSide - radius))) {
      continue;
    }
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        float& covered = coverage[(static_cast<int>(y) + dy) * kPanelSide + static_cast<int>(x) + dx];
        covered += dx * dx + dy * dy <= radius * radius + 1 ? opacity * (1 - covered) : 0;
      }
    }
  }
  return coverage;
}

}  // namespace

Picture DrawPointOverlay(const Points& fixed, const Points& moving, const Points& aligned,
                         const AlignmentResult& result) {
  std::vector<Direction> directions{{"X Y", 0, 1}, {"X Z", 0, 2}, {"Y Z", 1, 2}};
  directions.resize(result.dimension == 2 ? 1 : 3);
  constexpr std::int64_t kRow = kCaptionHeight + kPanelSide;
  Picture picture(kPanelSide * static_cast<std::int64_t>(directions.size()), 2 * kRow + kCaptionHeight);
  for (const bool after : {false, true}) {
    const Points& other = after ? aligned : moving;
    const Window window(fixed, other);
    const std::int64_t top = after ? kRow : 0;
    std::int64_t left = 0;
    for (const Direction& direction : directions) {
      const std::vector<float> under = Coverage(fixed, window, direction);
      const std::vector<float> over = Coverage(other, window, direction);
      for (std::int64_t i = 0; i < kPanelSide * kPanelSide; ++i) {
        const auto mix = [&](int channel) { return under[i] * kFixed[channel] + over[i] * kMoving[channel]; };
        picture.Set(left + i % kPanelSide, top + kCaptionHeight + i / kPanelSide, {mix(0), mix(1), mix(2)});
      }
      const std::int64_t end = picture.Write(left + kInset, top + kInset,
                                             Concat(after ? "AFTER  " : "BEFORE  ", direction.name), kCaptionColour);
      picture.Write(end, top + kInset, after && result.verdict.Doubtful() ? "  DOUBTFUL" : "", {1, 0.3F, 0.3F});
      left += kPanelSide;
    }
  }
  const std::int64_t y = 2 * kRow + kInset;
  picture.Write(picture.Write(picture.Write(kInset, y, "FIXED  ", kFixed), y, "MOVING  ", kMoving), y, "BOTH",
                {1, 1, 1});
  return picture;
}

}  // namespace cudafilters
