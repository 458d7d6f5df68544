#pragma once

#include "core/resampling/field.h"

namespace cudafilters {

/// What the field makes of the six edges that meet at a voxel. Beyond the grid it is taken to repeat its edge.
struct VoxelEdges {
  CUDAFILTERS_HD VoxelEdges(const FieldView& field, const Int3& voxel) {
    const std::int32_t offset = DenseOffset(voxel, field.size);
    const Float3 here = field.At(offset);
    const auto set = [&](int axis, std::int32_t stride, const Float3& unit) {
      edges[axis][0] = unit + (here - field.At(offset - (voxel[axis] > 0 ? stride : 0)));
      edges[axis][1] = unit + (field.At(offset + (voxel[axis] + 1 < field.size[axis] ? stride : 0)) - here);
    };
    set(0, 1, {1, 0, 0});
    set(1, field.size[0], {0, 1, 0});
    set(2, field.size[0] * field.size[1], {0, 0, 1});
  }

  /// The least determinant of the Jacobian in the eight cells that share this corner.
  CUDAFILTERS_HD float LeastJacobian() const {
    float least = std::numeric_limits<float>::infinity();
    for (int cell = 0; cell < 8; ++cell) {
      least = std::min(least, Dot(edges[0][cell & 1], Cross(edges[1][(cell >> 1) & 1], edges[2][cell >> 2])));
    }
    return least;
  }

  /// The determinant by central differences, which is the mean of those eight.
  CUDAFILTERS_HD float Jacobian() const {
    return Dot(edges[0][0] + edges[0][1], Cross(edges[1][0] + edges[1][1], edges[2][0] + edges[2][1])) / 8;
  }

  std::array<std::array<Float3, 2>, 3> edges;
};

}  // namespace cudafilters
