#pragma once

#include "core/deformable/channel_pyramid.h"
#include "core/fusion/voting_kernels.h"

namespace cudafilters::fusion {

/// Lengths on a grid in cells, which are cubes of a voxel's volume.
struct Cells {
  explicit Cells(const Geometry& grid) : size(grid.size), perVoxel((1 / MeanSpacing(grid)) * grid.spacing) {}

  /// A length in steps of `unit` voxels along each axis.
  Int3 InVoxels(double cells, const Int3& unit = {1, 1, 1}, int least = 0) const {
    Int3 voxels{};
    for (int axis = 0; axis < 3; ++axis) {
      const double count = std::min(cells / perVoxel[axis], static_cast<double>(size[axis] - 1));
      voxels[axis] = std::max(static_cast<int>(std::lround(count / unit[axis])), least);
    }
    return voxels;
  }
  Float3 PerSquareVoxel() const { return Scaled(ToFloat3(perVoxel), ToFloat3(perVoxel)); }

  Index3 size;
  Vec3 perVoxel;
};

/// In cells, the radius in which `Settle` gathers each label's grey values.
constexpr double kLook = 8;

/// Lets the image's own values settle what the votes for `labels` labels leave open. It reads no atlas's grey values,
/// so an atlas's contrast cannot mislead it.
Buffer<Opinion> Settle(const Executor& executor, const Cells& cells, const Layout& box,
                       const Buffer<std::uint8_t>& grey, const Buffer<Opinion>& votes, std::size_t labels);

}  // namespace cudafilters::fusion
