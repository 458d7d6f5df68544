#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/base/launch.h"

namespace cudafilters {

/// The CUDA counterpart of `SoloTeam`. One of several warps has to be a whole block.
template <int kThreads>
struct CudaTeam {
  static constexpr int size = kThreads;
  int rank;

  template <class T, std::size_t kCount>
  __device__ std::array<T, kCount> Sums(std::array<T, kCount> values) const {
    for (T& value : values) {
      value = WarpSum(value);
    }
    if constexpr (kThreads > kWarpSize) {
      __shared__ std::array<T, kCount> ofWarps[kThreads / kWarpSize];
      Sync();
      if (rank % kWarpSize == 0) {
        ofWarps[rank / kWarpSize] = values;
      }
      Sync();
      values = {};
      for (const auto& ofWarp : ofWarps) {
        for (std::size_t i = 0; i < kCount; ++i) {
          values[i] += ofWarp[i];
        }
      }
    }
    return values;
  }
  __device__ double Sum(double value) const { return Sums(std::array<double, 1>{value})[0]; }
  __device__ static float Least(float value) {
    static_assert(kThreads == kWarpSize);
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      value = fminf(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    return value;
  }
  __device__ static void Sync() { kThreads > kWarpSize ? __syncthreads() : __syncwarp(); }
};

using WarpTeam = CudaTeam<kWarpSize>;

namespace detail {

constexpr int kBlockThreads = 256;

template <class Op, class = void>
constexpr int kTeamSizeOf = kWarpSize;
template <class Op>
constexpr int kTeamSizeOf<Op, std::void_t<decltype(Op::kTeamSize)>> = Op::kTeamSize;

// Finds a voxel from its place in scan order. It multiplies by reciprocals, for a GPU has no integer division.
class ScanOrder {
 public:
  explicit ScanOrder(const Index3& size) : count(Product(size)), width_(size[0]), height_(size[1]) {}

  __device__ Index3 operator()(std::int64_t place) const {
    const auto [row, x] = width_.Divide(place);
    const auto [z, y] = height_.Divide(row);
    return {x, y, z};
  }

  std::int64_t count;

 private:
  struct Divisor {
    explicit Divisor(std::int64_t by) : value(by), reciprocal(~std::uint64_t{0} / std::max<std::int64_t>(by, 1)) {}

    // The quotient and the remainder. The product falls short of the quotient by at most 1.
    __device__ std::array<std::int64_t, 2> Divide(std::int64_t number) const {
      const auto quotient = static_cast<std::int64_t>(__umul64hi(number, reciprocal));
      const std::int64_t rest = number - quotient * value;
      return {quotient + (rest < value ? 0 : 1), rest - (rest < value ? 0 : value)};
    }

    std::int64_t value;
    std::uint64_t reciprocal;
  };

  Divisor width_;
  Divisor height_;
};

__device__ __forceinline__ std::int64_t ThreadOfGrid() {
  return std::int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads) ForEachKernel(std::int64_t count, const Op op) {
  AwaitEarlierKernels();
  if (ThreadOfGrid() < count) {
    op(ThreadOfGrid());
  }
}

template <class Op>
__global__ void __launch_bounds__(kBlockThreads) ForEachVoxelKernel(const ScanOrder voxels, const Op op) {
  const Index3 voxel = voxels(ThreadOfGrid());
  AwaitEarlierKernels();
  if (ThreadOfGrid() < voxels.count) {
    op(voxel);
  }
}

template <class Op>
__global__ void __launch_bounds__(kTeamSizeOf<Op>) ForEachTeamKernel(const Op op) {
  AwaitEarlierKernels();
  op(CudaTeam<kTeamSizeOf<Op>>{static_cast<int>(threadIdx.x)}, blockIdx.x);
}

}  // namespace detail

template <class Op>
void ForEach(const Cuda& cuda, std::int64_t count, const Op& op) {
  const auto blocks = static_cast<unsigned>(DivideUp(count, detail::kBlockThreads));
  LaunchEarly(cuda, detail::ForEachKernel<Op>, blocks, detail::kBlockThreads, 0, count, op);
}

template <class Op>
void ForEachVoxel(const Cuda& cuda, const Index3& size, const Op& op) {
  const auto blocks = static_cast<unsigned>(DivideUp(Product(size), detail::kBlockThreads));
  LaunchEarly(cuda, detail::ForEachVoxelKernel<Op>, blocks, detail::kBlockThreads, 0, detail::ScanOrder(size), op);
}

template <class Op>
void ForEachTeam(const Cuda& cuda, std::int64_t count, const Op& op) {
  LaunchEarly(cuda, detail::ForEachTeamKernel<Op>, static_cast<unsigned>(count), detail::kTeamSizeOf<Op>, 0, op);
}

}  // namespace cudafilters
