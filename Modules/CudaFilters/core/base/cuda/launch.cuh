#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/base/launch.h"

namespace cudafilters {

/// The CUDA counterpart of `SoloTeam`.
struct WarpTeam {
  static constexpr int size = kWarpSize;
  int rank;
  __device__ static double Sum(double value) { return WarpSum(value); }
  __device__ static void Sync() { __syncwarp(); }
};

namespace detail {

constexpr int kBlockThreads = 256;
constexpr int kRowsPerBlock = kBlockThreads / kWarpSize;

// Each warp takes whole rows, which keeps accesses coalesced and costs one division a row.
template <class Op, class... Result>
__device__ __forceinline__ void VisitRowsByWarp(const Index3& size, const Op& op, Result&... result) {
  const std::int64_t stride = std::int64_t{gridDim.x} * kRowsPerBlock;
  for (std::int64_t row = std::int64_t{blockIdx.x} * kRowsPerBlock + threadIdx.x / kWarpSize; row < size[1] * size[2];
       row += stride) {
    const std::int64_t y = row % size[1];
    const std::int64_t z = row / size[1];
    for (std::int64_t x = threadIdx.x % kWarpSize; x < size[0]; x += kWarpSize) {
      op(Index3{x, y, z}, result...);
    }
  }
}

inline unsigned RowBlocks(const Index3& size, int limit) {
  return static_cast<unsigned>(std::min<std::int64_t>(DivideUp(size[1] * size[2], kRowsPerBlock), limit));
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads) ForEachKernel(std::int64_t count, const Op op) {
  if (const std::int64_t i = std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < count) {
    op(i);
  }
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads) ForEachVoxelKernel(const Index3 size, const Op op) {
  VisitRowsByWarp(size, op);
}

template <class Op>
__global__ void __launch_bounds__(kWarpSize) ForEachTeamKernel(const Op op) {
  op(WarpTeam{static_cast<int>(threadIdx.x)}, blockIdx.x);
}

}  // namespace detail

template <class Op>
void ForEach(const Cuda& cuda, std::int64_t count, const Op& op) {
  const auto blocks = static_cast<unsigned>(DivideUp(count, detail::kBlockThreads));
  Launch(cuda, detail::ForEachKernel<Op>, blocks, detail::kBlockThreads, 0, count, op);
}

template <class Op>
void ForEachVoxel(const Cuda& cuda, const Index3& size, const Op& op) {
  const unsigned blocks = detail::RowBlocks(size, 64 * cuda.multiprocessors);
  Launch(cuda, detail::ForEachVoxelKernel<Op>, blocks, detail::kBlockThreads, 0, size, op);
}

template <class Op>
void ForEachTeam(const Cuda& cuda, std::int64_t count, const Op& op) {
  Launch(cuda, detail::ForEachTeamKernel<Op>, static_cast<unsigned>(count), kWarpSize, 0, op);
}

}  // namespace cudafilters
