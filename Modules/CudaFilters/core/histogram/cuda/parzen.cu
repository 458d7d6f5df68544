#include "core/base/cuda/runtime.cuh"
#include "core/histogram/parzen.h"

// Shared-memory atomics slow down when the lanes of a warp hit one address, which on a dark scan they nearly all do.
// So a thread sums in registers for as long as its samples fall in the same window, and neighbouring lanes add to
// different copies of the histogram.

namespace cudafilters {
namespace {

constexpr int kThreads = 512;
constexpr int kSharedBytes = 48 << 10;

// `copies` is a power of two. They are interleaved, so that one cell's copies lie in different banks.
__global__ void __launch_bounds__(kThreads) ParzenKernel(const Comparison comparison, const ParzenGrid grid, int copies,
                                                         int samplesPerBlock, unsigned long long* counts) {
  extern __shared__ std::uint32_t shared[];
  AwaitEarlierKernels();
  const Placement placement = comparison.placements[blockIdx.y];
  if (!placement.active) {
    return;
  }
  for (int word = threadIdx.x; word < grid.Cells() * copies; word += kThreads) {
    shared[word] = 0;
  }
  __syncthreads();

  std::uint32_t* const mine = shared + (threadIdx.x & (copies - 1));
  int openCell = -1;
  std::array<std::uint32_t, 4> open{};
  const auto flush = [&] {
    for (int tap = 0; tap < 4 && openCell >= 0; ++tap) {
      atomicAdd(mine + (openCell + tap) * copies, open[tap]);
    }
    open = {};
  };
  const SampleSpan& samples = comparison.samples;
  const std::int64_t first = std::int64_t{blockIdx.x} * samplesPerBlock;
  const int count = static_cast<int>(std::min<std::int64_t>(samplesPerBlock, samples.count - first));
#pragma unroll 2
  for (int within = threadIdx.x; within < count; within += kThreads) {
    const std::int64_t i = first + within;
    const float own = __ldg(samples.value + i);
    const float value =
        placement.Interpolate(comparison.volume, __ldg(samples.x + i), __ldg(samples.y + i), __ldg(samples.z + i))
            .value;
    if (isnan(value)) {
      continue;
    }
    const ParzenWindow window = grid.WindowAt(own, value);
    if (window.firstCell != openCell) {
      flush();
      openCell = window.firstCell;
    }
    const std::array<std::uint32_t, 4> weights = window.Weights();
    for (int tap = 0; tap < 4; ++tap) {
      open[tap] += weights[tap];
    }
  }
  flush();
  __syncthreads();

  for (int cell = threadIdx.x; cell < grid.Cells(); cell += kThreads) {
    unsigned long long total = 0;
    for (int copy = 0; copy < copies; ++copy) {
      total += shared[cell * copies + ((copy + cell) & (copies - 1))];
    }
    if (total != 0) {
      atomicAdd(counts + std::int64_t{blockIdx.y} * grid.Cells() + cell, total);
    }
  }
}

}  // namespace

void AddParzenHistograms(const Cuda& cuda, const Comparison& comparison, const ParzenGrid& grid,
                         std::uint64_t* counts) {
  // Enough blocks to fill the device, and as many copies as repay clearing and summing them.
  const std::int64_t wanted = DivideUp(comparison.samples.count * comparison.poses, 4 * cuda.multiprocessors);
  const int histogramBytes = grid.Cells() * static_cast<int>(sizeof(std::uint32_t));
  int copies = 1;
  while (copies < kWarpSize && 2 * copies * histogramBytes <= kSharedBytes && copies * grid.Cells() < wanted) {
    copies *= 2;
  }
  const auto samplesPerBlock = static_cast<int>(std::clamp<std::int64_t>(
      DivideUp(wanted, kThreads) * kThreads, 2 * kThreads, std::int64_t{copies} * kSamplesPerCounter));
  const dim3 blocks(static_cast<unsigned>(DivideUp(comparison.samples.count, samplesPerBlock)), comparison.poses);
  LaunchEarly(cuda, ParzenKernel, blocks, kThreads, copies * histogramBytes, comparison, grid, copies, samplesPerBlock,
              reinterpret_cast<unsigned long long*>(counts));
}

}  // namespace cudafilters
