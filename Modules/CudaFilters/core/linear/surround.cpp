#include "core/linear/surround.h"

namespace cudafilters {
namespace {

std::ptrdiff_t CountOf(const std::vector<double>& sample, double value) {
  return std::count_if(sample.begin(), sample.end(), [&](double voxel) { return IsBlank(voxel, value); });
}

}  // namespace

Surround::Surround(const MaskedImage& image) {
  constexpr double kLeastShare = 0.005;
  const Vec3 last = ToVec3(image.image().geometry().size) - Vec3{{1, 1, 1}};
  std::vector<Vec3> corners;
  for (int corner = 0; corner < 8; ++corner) {
    corners.push_back(Diagonal(last) * ToVec3(IndexAt(corner, {2, 2, 2})));
  }
  std::vector<double> others = image.SortedSample();
  auto most = static_cast<std::ptrdiff_t>(kLeastShare * static_cast<double>(others.size()));
  for (const double corner : image.ValuesAt(corners)) {
    if (const std::ptrdiff_t count = IsBlank(corner, value) ? 0 : CountOf(others, corner); count > most) {
      most = count;
      value = corner;
    }
  }
  value = image.blank().kind == Blank::Kind::Background ? value : image.blank().value;
  others.erase(std::remove_if(others.begin(), others.end(), [&](double voxel) { return IsBlank(voxel, value); }),
               others.end());
  if (others.empty()) {
    return;
  }
  const IntensityRange range = RobustRange(others, image.statistics().Range());
  dark = range.low + kDarkShare * range.Width();
  bright = range.low + 2 * kDarkShare * range.Width();
  const bool white = value > range.high - kDarkShare * range.Width();
  // A drawing or a label map has little but its outline to go by, and a slide has no air to tell its glass from.
  const bool drawn = 3 * CountOf(others, others[others.size() / 2]) > static_cast<std::ptrdiff_t>(others.size());
  if (!std::isnan(value) && !drawn && !white && !image.blank().AllMissing()) {
    rays = image.Outline(value);
    std::copy_if(rays.begin(), rays.end(), std::back_inserter(outline),
                 [&](const OutlinePoint& ray) { return ray.found && !image.blank().IsMissingAt(Widened(ray.index)); });
  }
}

double Surround::Length(const Geometry& grid) const {
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = std::minmax_element(
        outline.begin(), outline.end(),
        [&](const OutlinePoint& a, const OutlinePoint& b) { return Widened(a.index)[axis] < Widened(b.index)[axis]; });
    length = std::max(length, Widened(high->index - low->index)[axis] * grid.spacing[axis]);
  }
  return length;
}

// A plain crop or pad leaves its last voxel as bright as the one before, and in a thin stack every slice counts.
Blank Surround::As(Blank::Kind kind) const {
  constexpr double kLeastStep = 0.85;
  std::array<Vec3, 2> sums{};
  for (const OutlinePoint& point : outline) {
    for (int depth = 0; depth < 2 && std::isfinite(point.mean); ++depth) {
      sums[depth][point.face / 2] += point.steps[depth];
    }
  }
  Blank blank{kind, value};
  for (int axis = 0; axis < 3; ++axis) {
    blank.blended[axis] = sums[0][axis] <= kLeastStep * sums[1][axis];
  }
  return blank;
}

}  // namespace cudafilters
