#include "core/base/cuda/launch.cuh"
#include "core/registration/metric_summary.h"

namespace cudafilters {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;

template <class Terms>
__global__ void __launch_bounds__(kThreads)
    SumTermsKernel(const Comparison comparison, const Terms terms, double* partials) {
  __shared__ float warpSums[kWarps][Terms::kCount];
  const int pose = blockIdx.y;
  const Placement placement = comparison.placements[pose];
  if (!placement.active) {
    return;
  }
  const SampleSpan& samples = comparison.samples;
  const std::int64_t share = DivideUp(DivideUp(samples.count, gridDim.x), kThreads) * kThreads;
  const std::int64_t end = std::min((blockIdx.x + 1) * share, samples.count);
  std::array<float, Terms::kCount> sums{};
#pragma unroll 2
  for (std::int64_t i = blockIdx.x * share + threadIdx.x; i < end; i += kThreads) {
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
    for (int warp = 0; warp < kWarps; ++warp) {
      total += warpSums[warp][threadIdx.x];
    }
    partials[(std::int64_t{pose} * gridDim.x + blockIdx.x) * Terms::kCount + threadIdx.x] = total;
  }
}

}  // namespace

int PartialSums(const Cuda& cuda, const Comparison& comparison) {
  // Enough blocks to fill the device, with 4 to 128 samples a thread: float sums of more would lose precision.
  const std::int64_t count = comparison.samples.count;
  return static_cast<int>(std::clamp(DivideUp(4 * cuda.multiprocessors, comparison.poses),
                                     DivideUp(count, 128 * kThreads), DivideUp(count, 4 * kThreads)));
}

template <class Terms>
void SumTerms(const Cuda& cuda, const Comparison& comparison, const Terms& terms, double* partials) {
  Launch(cuda, SumTermsKernel<Terms>, dim3(PartialSums(cuda, comparison), comparison.poses), kThreads, 0, comparison,
         terms, partials);
}

template void SumTerms(const Cuda&, const Comparison&, const MomentTerms&, double*);
template void SumTerms(const Cuda&, const Comparison&, const HistogramGradientTerms&, double*);
template void SumTerms(const Cuda&, const Comparison&, const MomentGradientTerms&, double*);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeHistogram&);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeMoments&);

}  // namespace cudafilters
