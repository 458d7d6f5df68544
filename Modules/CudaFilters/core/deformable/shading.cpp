#include "core/deformable/shading.h"

#include "core/base/launch.h"
#include "core/convolution/pyramid.h"
#include "core/deformable/forces.h"

namespace cudafilters {
namespace {

// Smooths by a kernel whose tails fall by a factor of e every `reach` voxels and never end, so that they fill the air.
void SpreadEverywhere(std::vector<float>& values, const Geometry& grid, double reach) {
  const Index3 strides = DenseStrides(grid.size);
  for (int axis = 0; axis < 3; ++axis) {
    const auto decay = static_cast<float>(std::exp(-grid.spacing[axis] / (reach * FinestSpacing(grid))));
    const std::int64_t stride = strides[axis];
    const std::int64_t length = stride * grid.size[axis];
    for (auto line = values.begin(); line != values.end(); line += length) {
      for (int round = 0; round < 2; ++round) {
        for (std::int64_t at = stride; at < length; ++at) {
          line[at] += decay * line[at - stride];
        }
        for (std::int64_t at = length - stride - 1; at >= 0; --at) {
          line[at] += decay * line[at + stride];
        }
      }
    }
  }
}

}  // namespace

void MatchShading(const Executor& executor, Volume& fixed, Volume& moving, const Affine& linear, double magnification) {
  constexpr double kCellsAcross = 24;
  constexpr double kReach = 1.4;  // In those cells.
  const double cell = CellSizeFor(SidesOf(fixed.geometry), 1) / kCellsAcross;
  Volume coarse = Coarsen(executor, fixed, cell);
  const Geometry& grid = coarse.geometry;
  const Volume warped =
      Warped(executor, Coarsen(executor, moving, cell * magnification), linear, ZeroField(executor, grid));
  std::array<std::vector<float>, 2> sums{coarse.voxels.ToVector(), warped.voxels.ToVector()};
  for (std::size_t at = 0; at < sums[0].size(); ++at) {
    // Only tissue that both images show says anything of their shading.
    const float both = sums[0][at] * sums[1][at];
    const float weight = both > 0 ? std::sqrt(std::sqrt(both)) : 0;
    for (std::vector<float>& values : sums) {
      values[at] = (weight > 0 ? weight * values[at] : 0) + 1e-9F;
    }
  }
  for (std::vector<float>& values : sums) {
    SpreadEverywhere(values, grid, kReach);
  }
  std::vector<float> gains(sums[0].size());
  for (int side = 0; side < 2; ++side) {
    for (std::size_t at = 0; at < gains.size(); ++at) {
      gains[at] = std::clamp(sums[1 - side][at] / sums[side][at], 1.0F, 100.0F);
    }
    coarse.voxels.CopyFrom(gains.data());
    Volume& volume = side == 0 ? fixed : moving;
    ForEachVoxel(executor, volume.geometry.size,
                 BrightenVoxel{{coarse, volume.geometry, side == 0 ? Affine{} : Inverse(linear)},
                               ToInt3(volume.geometry.size),
                               volume.voxels.data()});
  }
}

}  // namespace cudafilters
