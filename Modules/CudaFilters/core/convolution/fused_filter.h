#pragma once

#include "core/base/executor.h"
#include "core/base/float3.h"
#include "core/resampling/field.h"

// A small separable filter, fused with the steps before and after it into one pass over memory. The functor has:
//   kChannels, kRadius
//   kReplicate                  whether the edge repeats beyond the grid; otherwise there is zero
//   Load(voxel)                 the `Channels` to filter
//   Finish(voxel, filtered)     only reads, and returns the function that writes, so that a GPU can wait for the reads
//                               of several voxels at once. That function must not write what any `Load` reads.
// The forms are defined in host/fused_filter.h and cuda/fused_filter.cuh.

namespace cudafilters {

template <int kCount>
using Channels = std::array<float, kCount>;

CUDAFILTERS_HD Channels<3> ToChannels(const Float3& v) {
  return {v.x, v.y, v.z};
}

/// One side of a symmetric kernel for each axis, centre first.
template <int kRadius>
using HalfKernels = std::array<std::array<float, kRadius + 1>, 3>;

/// Binomial kernels with the given variances in square voxels, up to 2/3 of the radius.
template <int kRadius>
HalfKernels<kRadius> BinomialKernels(const Vec3& variances) {
  HalfKernels<kRadius> kernels{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto side = static_cast<float>(std::min(variances[axis] / (2 * kRadius), 1.0 / 3));
    auto& taps = kernels[axis];
    taps[0] = 1;
    for (int round = 0; round < kRadius; ++round) {
      const auto before = taps;
      for (int tap = 0; tap <= kRadius; ++tap) {
        const float neighbours = before[std::abs(tap - 1)] + (tap < kRadius ? before[tap + 1] : 0);
        taps[tap] += side * (neighbours - 2 * before[tap]);
      }
    }
  }
  return kernels;
}

/// Means over the given widths in voxels, which need not be whole.
template <int kRadius>
HalfKernels<kRadius> BoxKernels(const Vec3& widths) {
  HalfKernels<kRadius> kernels{};
  for (int axis = 0; axis < 3; ++axis) {
    const double width = std::clamp(widths[axis], 1.0, 2.0 * kRadius + 1);
    for (int tap = 0; tap <= kRadius; ++tap) {
      kernels[axis][tap] = static_cast<float>(std::clamp((width + 1) / 2 - tap, 0.0, 1.0) / width);
    }
  }
  return kernels;
}

template <class Op>
void FilterFused(const Host& host, const Int3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op);
template <class Op>
void FilterFused(const Cuda& cuda, const Int3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op);

template <class Op>
void FilterFused(const Executor& executor, const Index3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op) {
  executor.Dispatch([&](const auto& on) { FilterFused(on, ToInt3(size), kernels, op); });
}

/// The filtered value at a point from `at(offset)`.
template <std::size_t kTaps, class At>
CUDAFILTERS_HD float WeightedSum(const std::array<float, kTaps>& taps, const At& at) {
  float sum = taps[0] * at(0);
  for (int tap = 1; tap < static_cast<int>(kTaps); ++tap) {
    sum += taps[tap] * (at(-tap) + at(tap));
  }
  return sum;
}

}  // namespace cudafilters
