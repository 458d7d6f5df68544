#pragma once

#include "core/base/cuda/launch.cuh"
#include "core/similarity/pose_sums.h"

namespace cudafilters {
namespace detail {

constexpr int kSumThreads = 256;
constexpr int kSumWarps = kSumThreads / kWarpSize;

template <class Terms>
__global__ void __launch_bounds__(kSumThreads)
    SumTermsKernel(const Comparison comparison, const Terms terms, double* partials) {
  __shared__ float warpSums[kSumWarps][Terms::kCount];
  const int pose = blockIdx.y;
  AwaitEarlierKernels();
  const Placement placement = comparison.placements[pose];
  if (!placement.active) {
    return;
  }
  const SampleSpan& samples = comparison.samples;
  const std::int64_t share = DivideUp(DivideUp(samples.count, gridDim.x), kSumThreads) * kSumThreads;
  const std::int64_t end = std::min((blockIdx.x + 1) * share, samples.count);
  std::array<float, Terms::kCount> sums{};
#pragma unroll 2
  for (std::int64_t i = blockIdx.x * share + threadIdx.x; i < end; i += kSumThreads) {
    const float x = __ldg(samples.x + i);
    const float y = __ldg(samples.y + i);
    const float z = __ldg(samples.z + i);
    const ValueAndSlope other = placement.Interpolate(comparison.volume, x, y, z);
    const auto own = terms(pose, x, y, z, __ldg(samples.value + i), other);
    for (int term = 0; term < Terms::kCount; ++term) {
      sums[term] += isnan(other.value) ? 0 : own[term];
    }
  }
#pragma unroll
  for (int term = 0; term < Terms::kCount; ++term) {
    const float sum = WarpSum(sums[term]);
    if (threadIdx.x % kWarpSize == 0) {
      warpSums[threadIdx.x / kWarpSize][term] = sum;
    }
  }
  __syncthreads();
  if (threadIdx.x < Terms::kCount) {
    double total = 0;
    for (int warp = 0; warp < kSumWarps; ++warp) {
      total += warpSums[warp][threadIdx.x];
    }
    partials[(std::int64_t{pose} * gridDim.x + blockIdx.x) * Terms::kCount + threadIdx.x] = total;
  }
}

}  // namespace detail

template <class Terms>
void SumTerms(const Cuda& cuda, const Comparison& comparison, const Terms& terms, double* partials) {
  LaunchEarly(cuda, detail::SumTermsKernel<Terms>, dim3(PartialSums(cuda, comparison), comparison.poses),
              detail::kSumThreads, 0, comparison, terms, partials);
}

}  // namespace cudafilters
