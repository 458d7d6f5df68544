#pragma once

#include "core/convolution/fused_filter.h"
#include "core/deformable/adam.h"
#include "core/deformable/folds.h"
#include "core/deformable/pieces.h"
#include "core/deformable/voxels.h"
#include "core/similarity/force_kernels.h"

namespace cudafilters {

/// The local RMS of the gradient of a field's departure from its trend, in physical units.
struct MeasureStrain {
  static constexpr int kChannels = 1;
  static constexpr int kRadius = 3;
  static constexpr bool kReplicate = true;

  FieldView field;
  FieldView trend;
  Float3 spacing;
  float* strains;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const {
    const std::int32_t offset = DenseOffset(voxel, field.size);
    const auto at = [&](std::int32_t shift) { return field.At(offset + shift) - trend.At(offset + shift); };
    const auto along = [&](int axis, std::int32_t stride, float length) {
      const Float3 rise = at(voxel[axis] + 1 < field.size[axis] ? stride : 0) - at(voxel[axis] > 0 ? -stride : 0);
      const Float3 slope = (0.5F / length) * Scaled(rise, spacing);
      return Dot(slope, slope);
    };
    return {along(0, 1, spacing.x) + along(1, field.size[0], spacing.y) +
            along(2, field.size[0] * field.size[1], spacing.z)};
  }

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& mean) const {
    return [=] { strains[DenseOffset(voxel, field.size)] = std::sqrt(mean[0]); };
  }
};

/// Sums a piece's part of the strain, where the fixed image is brighter than air.
struct SumStrain {
  using Result = Mean;

  VolumeView fixed;  ///< Whole.
  PieceShare piece;
  const float* strains;

  CUDAFILTERS_HD void operator()(const Index3& index, Result& result) const {
    if (const Int3 voxel = ToInt3(index); fixed.data[DenseOffset(piece.InWhole(voxel), fixed.size)] > kBrightestAir) {
      const float weight = piece.Weight(voxel);
      result.Merge({weight * strains[DenseOffset(voxel, piece.size)], weight});
    }
  }
};

/// The Jacobian of a trend, kept away from 0.
struct MeasureVolumes {
  FieldView trend;
  float* volumes;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    constexpr float kLeast = 0.1F;
    volumes[DenseOffset(ToInt3(voxel), trend.size)] = std::max(VoxelEdges(trend, ToInt3(voxel)).Jacobian(), kLeast);
  }
};

/// About the logarithm of a field's Jacobian over its trend's, but between -2 and 2, folds included.
struct MeasureSwelling {
  FieldView field;
  const float* trendVolumes;
  float* swellings;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), field.size);
    const float own = std::max(VoxelEdges(field, ToInt3(voxel)).Jacobian(), 0.0F);
    swellings[offset] = 2 * (own - trendVolumes[offset]) / (own + trendVolumes[offset]);
  }
};

/// The step that brings a voxel's swelling nearer to that of its neighbours.
struct EvenVolumes {
  const float* swellings;
  Float3 rates;
  float perSteepSlope;

  CUDAFILTERS_HD Float3 operator()(const Int3& voxel, const Int3& size) const {
    const Float3 slope = GradientAt(swellings, voxel, size);
    return (1 / std::sqrt(1 + perSteepSlope * perSteepSlope * Dot(slope, slope))) * Scaled(slope, rates);
  }
};

/// Smooths the forces, turns them into a small step, and composes that with the field.
struct ComposeStep {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = 2;
  static constexpr bool kReplicate = false;

  FieldView forces;
  Float3 scales;
  AdamStep adam;
  const float* strains;
  float leastFreedom;
  float byStrain;
  EvenVolumes even;
  FieldView field;
  MutableFieldView composed;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const { return ToChannels(forces.At(voxel)); }

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& force) const {
    const float freedom = std::min(leastFreedom + byStrain * strains[DenseOffset(voxel, field.size)], 1.0F);
    const AdamStep::Moments moments = adam.After(voxel, Scaled(ToFloat3(force), scales));
    const Float3 step = freedom * Scaled(adam.Step(moments), scales) + even(voxel, field.size);
    const Float3 sum = step + field.Interpolate(ToFloat3(voxel) + step).value;
    return [=] {
      adam.Keep(voxel, moments);
      composed.Set(voxel, sum);
    };
  }
};

/// Smooths the field's departure from its trend, and warps an image by the result.
struct SmoothAndWarp {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = 1;
  static constexpr bool kReplicate = true;

  FieldView composed;
  FieldView trend;
  MutableFieldView field;
  Warp warp;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const {
    return ToChannels(composed.At(voxel) - trend.At(voxel));
  }

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& departure) const {
    const Float3 smooth = trend.At(voxel) + ToFloat3(departure);
    const auto writeWarped = warp(voxel, smooth);
    return [=] {
      field.Set(voxel, smooth);
      writeWarped();
    };
  }
};

}  // namespace cudafilters
