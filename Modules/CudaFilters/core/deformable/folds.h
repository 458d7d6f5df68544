#pragma once

#include "core/convolution/fused_filter.h"
#include "core/deformable/pieces.h"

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

/// Heats the voxels at which a cell is folded or nearly flat, and lets the others cool.
struct MarkFolds {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) { marked += other.marked; }

    std::int64_t marked = 0;
  };

  FieldView field;
  const float* before;
  float* heat;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    constexpr float kLeastJacobian = 0.02F;
    constexpr float kCooling = 0.9F;
    const std::int32_t offset = DenseOffset(ToInt3(voxel), field.size);
    const bool folded = VoxelEdges(field, ToInt3(voxel)).LeastJacobian() < kLeastJacobian;
    heat[offset] = kCooling * before[offset] + (folded ? 1 : 0);
    result.marked += folded ? 1 : 0;
  }
};

/// Spreads the heat, and smooths the field where it is warm. A stubborn fold thus gets a wider and wider patch.
struct RelaxFolds {
  static constexpr int kChannels = 4;
  static constexpr int kRadius = 1;
  static constexpr bool kReplicate = true;

  FieldView field;
  const float* heat;
  MutableFieldView relaxed;
  float* spread;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const {
    const Float3 vector = field.At(voxel);
    return {vector.x, vector.y, vector.z, heat[DenseOffset(voxel, field.size)]};
  }

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& smooth) const {
    constexpr float kMelting = 4;
    const Float3 own = field.At(voxel);
    const Float3 melted = own + std::min(kMelting * smooth[3], 1.0F) * (ToFloat3(smooth) - own);
    return [=] {
      relaxed.Set(voxel, melted);
      spread[DenseOffset(voxel, field.size)] = smooth[3];
    };
  }
};

/// Smooths the field about its folds until the Jacobian is positive at every corner of every cell, or it gives up.
void Unfold(const Executor& executor, Field& field, double mostVoxels = kMostWholeVoxels);

}  // namespace cudafilters
