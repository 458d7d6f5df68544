#include "core/pictures/point_overlay.h"

#include <algorithm>

#include "core/pictures/chart.h"
#include "core/pictures/panels.h"
#include "core/points/nearest_points.h"

namespace cudafilters {
namespace {

constexpr Colour kFixed{0.1F, 0.5F, 1};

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
      side = std::max(side, 1.15 * (high - low));
    }
  }

  Vec3 centre;
  double side = std::numeric_limits<double>::min();
};

// Calls `paint` with each pixel of a point's dot, as an index into its panel.
template <class Paint>
void ForDot(const Vec3& point, int radius, const Window& window, const Direction& direction, const Paint& paint) {
  const Vec3 place = (kPanelSide / window.side) * (point - window.centre);
  const double x = 0.5 * kPanelSide + place[direction.across];
  const double y = 0.5 * kPanelSide - place[direction.up];
  if (!(std::min(x, y) >= radius && std::max(x, y) < static_cast<double>(kPanelSide - radius))) {
    return;
  }
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (dx * dx + dy * dy <= radius * radius + 1) {
        paint((static_cast<int>(y) + dy) * kPanelSide + static_cast<int>(x) + dx);
      }
    }
  }
}

// How much of each pixel the points cover, from 0 to 1. Fewer points get larger dots.
std::vector<float> Coverage(const Points& points, const Window& window, const Direction& direction) {
  const int radius = points.size() < 300 ? 3 : points.size() < 5000 ? 1 : 0;
  const float opacity = radius > 0 ? 0.8F : std::clamp(20000 / static_cast<float>(points.size()), 0.05F, 0.7F);
  std::vector<float> coverage(kPanelSide * kPanelSide);
  for (const Vec3& point : points) {
    ForDot(point, radius, window, direction, [&](std::int64_t i) { coverage[i] += opacity * (1 - coverage[i]); });
  }
  return coverage;
}

void PaintBoth(Picture& picture, std::int64_t column, std::int64_t row, const std::vector<float>& fixed,
               const std::vector<float>& moving) {
  for (std::int64_t i = 0; i < kPanelSide * kPanelSide; ++i) {
    const auto mix = [&](int channel) { return fixed[i] * kFixed[channel] + moving[i] * kMovingColour[channel]; };
    picture.Set(column * kPanelSide + i % kPanelSide, row * kPanelPitch + kCaptionHeight + i / kPanelSide,
                {mix(0), mix(1), mix(2)});
  }
}

struct PointDistances {
  Points places;
  std::vector<double> lengths;
};

// From as many aligned points as a panel can show to the nearest fixed one, or else between the pairs.
PointDistances DistancesOf(const Points& fixed, const Points& aligned, const AlignmentResult& result) {
  PointDistances distances;
  if (result.settings.paired) {
    for (const PairResidual& pair : result.pairs) {
      distances.places.push_back(pair.fixed);
      distances.lengths.push_back(pair.residual);
    }
    return distances;
  }
  for (std::size_t i = 0; i < aligned.size(); i += 1 + aligned.size() / 100'000) {
    distances.places.push_back(aligned[i]);
  }
  Context context;
  context.backend = Backend::Host;
  PointSetView target = ViewOf(fixed, result.dimension);
  target.covariances = {Mat3{}};
  const NearestPoints search(target, kDefaultNeighbours, "The fixed point set", context);
  const std::vector<NearestPoint> nearest = search.Find(ViewOf(distances.places, result.dimension), "The aligned set");
  for (std::size_t i = 0; i < nearest.size(); ++i) {
    distances.lengths.push_back(Norm(distances.places[i] - fixed[nearest[i].index]));
  }
  return distances;
}

// A few far points, such as those outside the overlap, take the last colour. Landmarks are all in range.
ChartAxis RangeOf(std::vector<double> lengths) {
  const auto far = lengths.begin() + static_cast<std::ptrdiff_t>(lengths.size() < 300 ? 0 : lengths.size() / 10);
  std::nth_element(lengths.begin(), far, lengths.end(), std::greater<>());
  ChartAxis axis = ChartAxis::Around(0, *far);
  if (*std::max_element(lengths.begin(), lengths.end()) > axis.high) {
    axis.ticks.back().text += "+";
  }
  return axis;
}

// A point hides those behind it, so that a surface shows its near side.
void PaintDistances(Picture& picture, std::int64_t column, const PointDistances& distances, const ChartAxis& range,
                    const Window& window, const Direction& direction) {
  const std::size_t count = distances.places.size();
  const int radius = count < 300 ? 4 : count < 15000 ? 2 : 1;
  const Vec3 toViewer = Cross(Mat3{}[direction.across], Mat3{}[direction.up]);
  std::vector<double> nearness(kPanelSide * kPanelSide, -HUGE_VAL);
  for (std::size_t point = 0; point < count; ++point) {
    const double height = Dot(distances.places[point], toViewer);
    const Colour colour = Shade(range.Share(distances.lengths[point]));
    ForDot(distances.places[point], radius, window, direction, [&](std::int64_t i) {
      if (height > nearness[i]) {
        nearness[i] = height;
        picture.Set(column * kPanelSide + i % kPanelSide, 2 * kPanelPitch + kCaptionHeight + i / kPanelSide, colour);
      }
    });
  }
}

}  // namespace

Picture DrawPointOverlay(const Points& fixed, const Points& moving, const Points& aligned,
                         const AlignmentResult& result) {
  const std::array<Direction, 3> directions{{{"x-y", 0, 1}, {"x-z", 0, 2}, {"y-z", 1, 2}}};
  const std::int64_t columns = result.dimension == 2 ? 1 : 3;
  Picture picture(kPanelSide * columns, 3 * kPanelPitch + 72);
  const Window before(fixed, moving);
  const Window after(fixed, aligned);
  const PointDistances distances = DistancesOf(fixed, aligned, result);
  const ChartAxis range = RangeOf(distances.lengths);
  for (std::int64_t column = 0; column < columns; ++column) {
    const Direction& direction = directions[column];
    PaintBoth(picture, column, 0, Coverage(fixed, before, direction), Coverage(moving, before, direction));
    PaintBoth(picture, column, 1, Coverage(fixed, after, direction), Coverage(aligned, after, direction));
    PaintDistances(picture, column, distances, range, after, direction);
    DrawCaption(picture, column, 0, Concat("Before, ", direction.name), false);
    DrawCaption(picture, column, 1, Concat("After, ", direction.name), result.verdict.Doubtful());
    DrawCaption(picture, column, 2, Concat("Distance, ", direction.name), false);
  }
  for (const int row : {0, 1, 2}) {
    DrawScaleBar(picture, 0, row, (row == 0 ? before : after).side, "");
  }
  const std::int64_t top = 3 * kPanelPitch;
  const PixelBox bar{(picture.width - 280) / 2, top + 28, 280, 12};
  picture.Write(picture.width / 2, top + kCaptionBaseline,
                result.settings.paired ? "Residual of each pair" : "Distance to the nearest fixed point",
                kCaptionColour, Anchor::Middle);
  DrawColourBar(picture, bar, range, kCaptionColour);
  picture.Write(picture.width - 170, kCaptionBaseline, "Fixed", kFixed);
  picture.Write(picture.width - 118, kCaptionBaseline, "Moving", kMovingColour);
  picture.Write(picture.width - 50, kCaptionBaseline, "Both", {1, 1, 1});
  return picture;
}

}  // namespace cudafilters
