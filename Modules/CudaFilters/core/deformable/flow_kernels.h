#pragma once

#include "core/convolution/fused_filter.h"
#include "core/deformable/adam.h"
#include "core/similarity/force_kernels.h"

namespace cudafilters {

/// Smooths the forces, turns them into a small step, and composes that with the field.
struct ComposeStep {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = 3;
  static constexpr bool kReplicate = false;

  FieldView forces;
  Float3 scales;
  AdamStep adam;
  FieldView field;
  MutableFieldView composed;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const { return ToChannels(forces.At(voxel)); }

  CUDAFILTERS_HD void Store(const Int3& voxel, const Channels<kChannels>& force) const {
    const Float3 step = Scaled(adam(voxel, Scaled(ToFloat3(force), scales)), scales);
    composed.Set(voxel, step + field.Interpolate(ToFloat3(voxel) + step).value);
  }
};

/// Smooths the field, and warps an image by the result.
struct SmoothAndWarp {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = 1;
  static constexpr bool kReplicate = true;

  FieldView composed;
  MutableFieldView field;
  Warp warp;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const { return ToChannels(composed.At(voxel)); }

  CUDAFILTERS_HD void Store(const Int3& voxel, const Channels<kChannels>& displacement) const {
    field.Set(voxel, ToFloat3(displacement));
    warp(voxel, ToFloat3(displacement));
  }
};

}  // namespace cudafilters
