#pragma once

#include <utility>

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/fused_filter.h"

namespace cudafilters {
namespace detail {

constexpr int kFusedWarps = 4;
constexpr int kFusedRows = 2;  // Of a thread. More would save loads, but leave too few warps to hide their latency.
// How many blocks a multiprocessor should hold. Many channels need more registers.
template <class Op>
constexpr int kFusedBlocks = Op::kChannels > 4 ? 4 : 6;

// Filters the next slice along z. Returns the value that it completes, and keeps the unfinished sums in `pending`.
template <std::size_t kTaps>
__device__ __forceinline__ float AddSlice(const std::array<float, kTaps>& taps, float value, float* pending) {
  constexpr int kRadius = kTaps - 1;
  const float finished = pending[0] + taps[kRadius] * value;
#pragma unroll
  for (int ahead = 1; ahead < 2 * kRadius; ++ahead) {
    pending[ahead - 1] = pending[ahead] + taps[ahead < kRadius ? kRadius - ahead : ahead - kRadius] * value;
  }
  pending[2 * kRadius - 1] = taps[kRadius] * value;
  return finished;
}

// Reads for all of a thread's rows, and then writes those that lie above `height`.
template <class Op, int... kRow>
__device__ __forceinline__ void FinishRows(const Op& op, const Int3& first, int height,
                                           const Channels<Op::kChannels>* filtered,
                                           std::integer_sequence<int, kRow...> /*rows*/) {
  const std::array writes{op.Finish({first[0], min(first[1] + kRow, height - 1), first[2]}, filtered[kRow])...};
  ((first[1] + kRow < height ? writes[kRow]() : void()), ...);
}

// A thread marches a few rows of one column along z. It filters along y and z in registers, and along x by shuffles, so
// no warp waits for another. The bands of rows that blocks take are laid end to end, which leaves no lane idle on a
// narrow grid.
template <class Op>
__global__ void __launch_bounds__(kFusedWarps* kWarpSize, kFusedBlocks<Op>)
    FusedFilterKernel(const Int3 size, int slices, const HalfKernels<Op::kRadius> kernels, const Op op) {
  constexpr int kRadius = Op::kRadius;
  constexpr int kChannels = Op::kChannels;
  constexpr int kRows = kFusedRows;
  const int lane = static_cast<int>(threadIdx.x);
  const unsigned column = blockIdx.x * (kWarpSize - 2 * kRadius) + lane;
  const unsigned pitch = size[0] + 2 * kRadius;
  const int x = static_cast<int>(column % pitch) - kRadius;
  const int top = static_cast<int>(column / pitch * kFusedWarps + threadIdx.y) * kRows;
  const int first = static_cast<int>(blockIdx.y) * slices;
  const int end = min(first + slices, size[2]);
  const auto within = [&](int index, int axis) { return min(max(index, 0), size[axis] - 1); };
  const bool writes = lane >= kRadius && lane < kWarpSize - kRadius && within(x, 0) == x && top < size[1];
  AwaitEarlierKernels();
  if (!__any_sync(kWholeWarp, writes)) {
    return;
  }

  float pending[kRows][kChannels][2 * kRadius] = {};
  for (int z = first - kRadius; z < end + kRadius; ++z) {
    Channels<kChannels> filtered[kRows] = {};
    if (Op::kReplicate || within(z, 2) == z) {
      Channels<kChannels> loaded[kRows + 2 * kRadius];
#pragma unroll
      for (int row = 0; row < kRows + 2 * kRadius; ++row) {
        const int y = top + row - kRadius;
        const Channels<kChannels> own = op.Load({within(x, 0), within(y, 1), within(z, 2)});
        const bool counts = Op::kReplicate || (within(x, 0) == x && within(y, 1) == y);
#pragma unroll
        for (int channel = 0; channel < kChannels; ++channel) {
          loaded[row][channel] = counts ? own[channel] : 0;
        }
      }
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
#pragma unroll
        for (int channel = 0; channel < kChannels; ++channel) {
          const float own =
              WeightedSum(kernels[1], [&](int offset) { return loaded[row + kRadius + offset][channel]; });
          filtered[row][channel] = WeightedSum(kernels[0], [&](int offset) {
            return offset == 0  ? own
                   : offset < 0 ? __shfl_up_sync(kWholeWarp, own, -offset)
                                : __shfl_down_sync(kWholeWarp, own, offset);
          });
        }
      }
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
#pragma unroll
      for (int channel = 0; channel < kChannels; ++channel) {
        filtered[row][channel] = AddSlice(kernels[2], filtered[row][channel], pending[row][channel]);
      }
    }
    if (writes && z - kRadius >= first) {
      FinishRows(op, {x, top, z - kRadius}, size[1], filtered, std::make_integer_sequence<int, kRows>());
    }
  }
}

}  // namespace detail

template <class Op>
void FilterFused(const Cuda& cuda, const Int3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op) {
  const std::int64_t columns =
      DivideUp(size[1], detail::kFusedWarps * detail::kFusedRows) * (size[0] + 2 * Op::kRadius);
  const std::int64_t tiles = DivideUp(columns, kWarpSize - 2 * Op::kRadius);
  // Every slab loads a halo of slices again, so there are only as many as fill the device, in one wave if possible.
  const std::int64_t resident = detail::kFusedBlocks<Op> * cuda.multiprocessors;
  const std::int64_t slabs = 4 * tiles <= resident ? resident / tiles : DivideUp(3 * resident, tiles);
  const auto slices = static_cast<int>(DivideUp(size[2], slabs));
  LaunchEarly(cuda, detail::FusedFilterKernel<Op>,
              dim3(static_cast<unsigned>(tiles), static_cast<unsigned>(DivideUp(size[2], slices))),
              dim3(kWarpSize, detail::kFusedWarps), 0, size, slices, kernels, op);
}

}  // namespace cudafilters
