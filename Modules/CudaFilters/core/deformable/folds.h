#pragma once

#include "core/convolution/fused_filter.h"
#include "core/deformable/pieces.h"
#include "core/resampling/voxel_edges.h"

namespace cudafilters {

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
