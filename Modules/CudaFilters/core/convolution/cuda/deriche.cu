#include <cuda_pipeline.h>

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/deriche.h"

namespace cudafilters::convolution {
namespace {

using Square = float[kWarpSize][kWarpSize + 1];  // A stretch of each of a warp's lines.

// Both blocks with their axes in the order: along a line, to the next line, to the next slice of lines.
struct Lines {
  Block<const float> in;
  Block<float> out;
  bool alongX;
};

// Calls `move(cell, voxel)` for a stretch of the lines, with the lanes running along x whichever way the lines do.
template <class T, class Move>
__device__ __forceinline__ void ForEachCell(Square& square, T* corner, const Index3& strides, bool alongX, int samples,
                                            int lines, const Move& move) {
  const int lane = threadIdx.x;
  if (lane < (alongX ? samples : lines)) {
#pragma unroll 8
    for (int i = 0; i < (alongX ? lines : samples); ++i) {
      move(alongX ? square[i][lane] : square[lane][i], corner[lane + i * (alongX ? strides[1] : strides[0])]);
    }
  }
}

// A block is one warp, and each of its lanes sweeps one line forward and then backward.
__global__ void __launch_bounds__(kWarpSize) DericheKernel(const Lines job, const Deriche filter, unsigned bundles) {
  __shared__ Square samples;
  __shared__ Square sums;
  const Index3& size = job.in.size;
  const std::int64_t firstLine = std::int64_t{blockIdx.x % bundles} * kWarpSize;
  const int lines = static_cast<int>(std::min<std::int64_t>(size[1] - firstLine, kWarpSize));
  const float* in = job.in.Row(firstLine, blockIdx.x / bundles);
  float* out = job.out.Row(firstLine, blockIdx.x / bundles);
  const int lane = threadIdx.x;
  const std::int64_t stretches = DivideUp(size[0], kWarpSize);
  const auto fetch = [](float& cell, const float& voxel) { __pipeline_memcpy_async(&cell, &voxel, sizeof(float)); };
#pragma unroll
  for (int backward = 0; backward < 2; ++backward) {
    const Index3 edge{backward ? size[0] - 1 : 0, min(lane, lines - 1), 0};
    Sweep<double> sweep(filter, in[Offset(edge, job.in.strides)]);
    for (std::int64_t stretch = 0; stretch < stretches; ++stretch) {
      const std::int64_t first = (backward ? stretches - 1 - stretch : stretch) * kWarpSize;
      const int count = static_cast<int>(std::min<std::int64_t>(size[0] - first, kWarpSize));
      float* corner = out + first * job.out.strides[0];
      ForEachCell(samples, in + first * job.in.strides[0], job.in.strides, job.alongX, count, lines, fetch);
      if (backward) {
        ForEachCell(sums, corner, job.out.strides, job.alongX, count, lines, fetch);
      }
      __pipeline_commit();
      __pipeline_wait_prior(0);
      __syncwarp();
      if (lane < lines) {
#pragma unroll 4
        for (int step = 0; step < count; ++step) {
          const int i = backward ? count - 1 - step : step;
          sums[lane][i] = static_cast<float>(sweep.Next(filter, samples[lane][i])) + (backward ? sums[lane][i] : 0.0F);
        }
      }
      __syncwarp();
      ForEachCell(sums, corner, job.out.strides, job.alongX, count, lines,
                  [](const float& cell, float& voxel) { voxel = cell; });
      __syncwarp();
    }
  }
}

}  // namespace

void ApplyDeriche(const Cuda& cuda, const Block<const float>& in, int axis, const Deriche& filter,
                  const Block<float>& out) {
  const int across = axis == 0 ? 1 : 0;
  const auto reorder = [&](const Index3& entries) {
    return Index3{entries[axis], entries[across], entries[3 - axis - across]};
  };
  const Index3 size = reorder(in.size);
  const Lines job{{in.data, size, reorder(in.strides)}, {out.data, size, reorder(out.strides)}, axis == 0};
  const auto bundles = static_cast<unsigned>(DivideUp(size[1], kWarpSize));
  Launch(cuda, DericheKernel, static_cast<unsigned>(bundles * size[2]), kWarpSize, 0, job, filter, bundles);
}

}  // namespace cudafilters::convolution
