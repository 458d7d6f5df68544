#include "core/linear/content.h"

#include "core/convolution/pyramid.h"

namespace cudafilters {
namespace {

// For each voxel, the largest difference from a neighbour. NaN neighbours do not count.
std::vector<float> EdgeStrengths(const std::vector<float>& voxels, const Index3& size) {
  const Index3 strides = DenseStrides(size);
  std::vector<float> strengths(voxels.size());
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = strides[axis];
    for (std::int64_t line = 0; line < Product(size); line += stride * size[axis]) {
      for (std::int64_t at = line; at < line + stride * (size[axis] - 1); ++at) {
        const float difference = std::abs(voxels[at + stride] - voxels[at]);
        strengths[at] = std::max(strengths[at], difference);
        strengths[at + stride] = std::max(strengths[at + stride], difference);
      }
    }
  }
  return strengths;
}

// The weight of the edges in each slice, along each axis.
std::array<std::vector<double>, 3> EdgeProfiles(const Volume& overview) {
  constexpr float kFaintest = 0.04F;  // Of the strongest edge.
  constexpr float kSaturation = 0.3F;
  const Index3 size = overview.geometry.size;
  const std::vector<float> strengths = EdgeStrengths(overview.voxels.ToVector(), size);
  const float strongest = *std::max_element(strengths.begin(), strengths.end());
  std::array<std::vector<double>, 3> profiles{std::vector<double>(size[0]), std::vector<double>(size[1]),
                                              std::vector<double>(size[2])};
  auto strength = strengths.begin();
  for (double& z : profiles[2]) {
    for (double& y : profiles[1]) {
      for (double& x : profiles[0]) {
        const float relative = strongest > 0 ? *strength++ / strongest : 1;
        const double weight = relative >= kFaintest ? std::min(relative, kSaturation) : 0;
        x += weight;
        y += weight;
        z += weight;
      }
    }
  }
  return profiles;
}

}  // namespace

double Content::Size() const {
  return (sides[0] > 0 ? sides[0] : 1) * (sides[1] > 0 ? sides[1] : 1) * (sides[2] > 0 ? sides[2] : 1);
}

Geometry ContentGrid(const Geometry& grid, const Content& content) {
  const Affine box = grid.PhysicalToIndex() * content.box;
  Geometry part = grid;
  Vec3 first;
  for (int axis = 0; axis < 3; ++axis) {
    const auto end = static_cast<double>(grid.size[axis] - 1);
    const double reach = box.linear[axis][axis];
    first[axis] = std::clamp(std::round(box.offset[axis] - reach), 0.0, end);
    part.size[axis] = std::llround(std::clamp(box.offset[axis] + reach, 0.0, end) - first[axis]) + 1;
  }
  part.origin = grid.IndexToPhysical()(first);
  part.start = {};
  return part;
}

Content FindContent(const Executor& executor, const Volume& volume, const VoxelStatistics& statistics) {
  constexpr double kOverviewCells = 40000;
  const Geometry& grid = volume.geometry;
  const Volume overview = Coarsen(executor, volume, CellSizeFor(SidesOf(grid), kOverviewCells));
  const std::array<std::vector<double>, 3> profiles = EdgeProfiles(overview);

  // All in the volume's continuous index.
  Vec3 first;
  Vec3 last;
  Vec3 centre;
  double variance = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double ratio = overview.geometry.spacing[axis] / grid.spacing[axis];
    double total = 0;
    double squares = 0;
    for (std::size_t slice = 0; slice < profiles[axis].size(); ++slice) {
      const double position = (static_cast<double>(slice) + 0.5) * ratio - 0.5;
      if (const double weight = profiles[axis][slice]; weight > 0) {
        first[axis] = total == 0 ? position : first[axis];
        last[axis] = position;
        total += weight;
        centre[axis] += weight * position;
        squares += weight * position * position;
      }
    }
    centre[axis] /= total;
    variance += (squares / total - centre[axis] * centre[axis]) * grid.spacing[axis] * grid.spacing[axis];
  }
  // An edge is only seen with some of the background around it.
  constexpr double kMargin = 0.04;
  const double margin = kMargin * Norm(Diagonal(grid.spacing) * (last - first));
  double usableBox = 1;
  auto usable = static_cast<double>(statistics.usable);
  for (int axis = 0; axis < 3; ++axis) {
    const double voxels = std::max(margin, overview.geometry.spacing[axis]) / grid.spacing[axis];
    const auto low = static_cast<double>(statistics.first[axis]);
    const auto high = static_cast<double>(statistics.last[axis]);
    first[axis] = std::clamp(first[axis] - voxels, low, high);
    last[axis] = std::clamp(last[axis] + voxels, low, high);
    centre[axis] = std::clamp(centre[axis], first[axis], last[axis]);
    usableBox *= high - low + 1;
    usable *= high > low ? grid.spacing[axis] : 1;
  }
  const Affine toPhysical = grid.IndexToPhysical();
  return {toPhysical * Affine{Diagonal(0.5 * (last - first)), 0.5 * (first + last)},
          toPhysical(centre),
          std::sqrt(std::max(variance, 0.0)),
          Diagonal(grid.spacing) * (last - first),
          static_cast<double>(statistics.usable) / usableBox,
          usable};
}

}  // namespace cudafilters
