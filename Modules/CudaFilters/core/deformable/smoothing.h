#pragma once

#include "core/convolution/fused_filter.h"

namespace cudafilters {

struct SmoothField {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = 2;
  static constexpr bool kReplicate = true;

  FieldView input;
  MutableFieldView output;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const { return ToChannels(input.At(voxel)); }
  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& smooth) const {
    return [=] { output.Set(voxel, ToFloat3(smooth)); };
  }
};

/// By binomial kernels of up to 4/3 of a square voxel along each axis. A negative variance sharpens.
Field Smoothed(const Executor& executor, const Field& field, const Vec3& variances);

}  // namespace cudafilters
