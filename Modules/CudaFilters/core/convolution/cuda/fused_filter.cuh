#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/fused_filter.h"

namespace cudafilters {
namespace detail {

constexpr int kFusedWidth = kWarpSize;
constexpr int kFusedHeight = 16;
constexpr int kFusedThreads = kFusedWidth * kFusedHeight;

// A block marches a tile along z. It filters each slice in shared memory, and each thread keeps the unfinished sums of
// its column in registers.
template <class Op>
__global__ void __launch_bounds__(kFusedThreads, 2)
    FusedFilterKernel(const Int3 size, int tilesAcross, int slices, const HalfKernels<Op::kRadius> kernels,
                      const Op op) {
  constexpr int kRadius = Op::kRadius;
  constexpr int kChannels = Op::kChannels;
  constexpr int kWide = kFusedWidth + 2 * kRadius;
  constexpr int kTall = kFusedHeight + 2 * kRadius;
  __shared__ float loaded[kChannels][kTall * kWide];
  __shared__ float alongX[kChannels][kTall * kFusedWidth];

  const int left = static_cast<int>(blockIdx.x) % tilesAcross * kFusedWidth;
  const int top = static_cast<int>(blockIdx.x) / tilesAcross * kFusedHeight;
  const int first = static_cast<int>(blockIdx.y) * slices;
  const int end = min(first + slices, size[2]);
  const int thread = static_cast<int>(threadIdx.x);
  const int x = left + thread % kFusedWidth;
  const int y = top + thread / kFusedWidth;

  float pending[kChannels][2 * kRadius] = {};
  for (int z = first - kRadius; z < end + kRadius; ++z) {
    Channels<kChannels> values{};
    if (Op::kReplicate || (z >= 0 && z < size[2])) {
#pragma unroll
      for (int round = 0; round < (kTall * kWide + kFusedThreads - 1) / kFusedThreads; ++round) {
        if (const int cell = thread + round * kFusedThreads; cell < kTall * kWide) {
          const int i = left - kRadius + cell % kWide;
          const int j = top - kRadius + cell / kWide;
          const Int3 voxel{min(max(i, 0), size[0] - 1), min(max(j, 0), size[1] - 1), min(max(z, 0), size[2] - 1)};
          const Channels<kChannels> own = op.Load(voxel);
          const bool counts = Op::kReplicate || (voxel[0] == i && voxel[1] == j);
#pragma unroll
          for (int channel = 0; channel < kChannels; ++channel) {
            loaded[channel][cell] = counts ? own[channel] : 0;
          }
        }
      }
      __syncthreads();
      for (int cell = thread; cell < kTall * kFusedWidth; cell += kFusedThreads) {
        const int centre = cell / kFusedWidth * kWide + cell % kFusedWidth + kRadius;
#pragma unroll
        for (int channel = 0; channel < kChannels; ++channel) {
          alongX[channel][cell] = WeightedSum(kernels[0], [&](int offset) { return loaded[channel][centre + offset]; });
        }
      }
      __syncthreads();
#pragma unroll
      for (int channel = 0; channel < kChannels; ++channel) {
        values[channel] = WeightedSum(
            kernels[1], [&](int offset) { return alongX[channel][thread + (kRadius + offset) * kFusedWidth]; });
      }
    }
    Channels<kChannels> finished;
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      finished[channel] = pending[channel][0] + kernels[2][kRadius] * values[channel];
#pragma unroll
      for (int ahead = 1; ahead <= 2 * kRadius; ++ahead) {
        const float sofar = ahead < 2 * kRadius ? pending[channel][ahead % (2 * kRadius)] : 0;
        const int tap = ahead < kRadius ? kRadius - ahead : ahead - kRadius;
        pending[channel][ahead - 1] = sofar + kernels[2][tap] * values[channel];
      }
    }
    if (z - kRadius >= first && x < size[0] && y < size[1]) {
      op.Store({x, y, z - kRadius}, finished);
    }
  }
}

}  // namespace detail

template <class Op>
void FilterFused(const Cuda& cuda, const Int3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op) {
  const auto across = static_cast<int>(DivideUp(size[0], detail::kFusedWidth));
  const auto tiles = static_cast<int>(across * DivideUp(size[1], detail::kFusedHeight));
  // Every slab loads a halo of slices again, so there are only as many as fill the device, in one wave if possible.
  const int resident = 2 * cuda.multiprocessors;
  const int slabs = 2 * tiles <= resident ? resident / tiles : static_cast<int>(DivideUp(4 * resident, tiles));
  const auto slices = static_cast<int>(DivideUp(size[2], slabs));
  Launch(cuda, detail::FusedFilterKernel<Op>, dim3(tiles, static_cast<unsigned>(DivideUp(size[2], slices))),
         detail::kFusedThreads, 0, size, across, slices, kernels, op);
}

}  // namespace cudafilters
