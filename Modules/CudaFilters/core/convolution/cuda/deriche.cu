#include <cuda_pipeline.h>

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/deriche.h"
#include "core/memory/buffer.h"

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

// A block is one warp, and each of its lanes sweeps one line forward and then backward. The two sweeps have to be added
// in double. So the first keeps only its state before each stretch, from which the second repeats it.
__global__ void __launch_bounds__(kWarpSize)
    DericheKernel(const Lines job, const Deriche filter, unsigned bundles, Sweep<double>* states) {
  __shared__ Square samples;
  const Index3& size = job.in.size;
  const std::int64_t firstLine = std::int64_t{blockIdx.x % bundles} * kWarpSize;
  const std::int64_t slice = blockIdx.x / bundles;
  const int lines = static_cast<int>(std::min<std::int64_t>(size[1] - firstLine, kWarpSize));
  const float* in = job.in.Row(firstLine, slice);
  float* out = job.out.Row(firstLine, slice);
  const int lane = threadIdx.x;
  const std::int64_t last = (size[0] - 1) / kWarpSize;
  const auto stateBefore = [&](std::int64_t stretch) -> Sweep<double>& {
    return states[(stretch * size[2] + slice) * size[1] + firstLine + lane];
  };
  const auto sweepFrom = [&](std::int64_t edge) {
    return Sweep<double>(filter, in[Offset({edge, min(lane, lines - 1), 0}, job.in.strides)]);
  };
  const auto fetch = [&](std::int64_t stretch, int count) {
    ForEachCell(samples, in + stretch * kWarpSize * job.in.strides[0], job.in.strides, job.alongX, count, lines,
                [](float& cell, const float& voxel) { __pipeline_memcpy_async(&cell, &voxel, sizeof(float)); });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  };

  Sweep<double> forward = sweepFrom(0);
  for (std::int64_t stretch = 0; stretch < last; ++stretch) {
    fetch(stretch, kWarpSize);
    if (lane < lines) {
      stateBefore(stretch) = forward;
#pragma unroll 8
      for (int i = 0; i < kWarpSize; ++i) {
        forward.Next(filter, samples[lane][i]);
      }
    }
    __syncwarp();
  }

  Sweep<double> backward = sweepFrom(size[0] - 1);
  for (std::int64_t stretch = last; stretch >= 0; --stretch) {
    const int count = static_cast<int>(std::min<std::int64_t>(size[0] - stretch * kWarpSize, kWarpSize));
    if (lane < lines && stretch < last) {
      forward = stateBefore(stretch);
    }
    fetch(stretch, count);
    if (lane < lines) {
      double sums[kWarpSize];
#pragma unroll
      for (int i = 0; i < kWarpSize; ++i) {
        sums[i] = i < count ? forward.Next(filter, samples[lane][i]) : 0;
      }
#pragma unroll
      for (int i = kWarpSize - 1; i >= 0; --i) {
        if (i < count) {
          samples[lane][i] = static_cast<float>(backward.Next(filter, samples[lane][i]) + sums[i]);
        }
      }
    }
    __syncwarp();
    ForEachCell(samples, out + stretch * kWarpSize * job.out.strides[0], job.out.strides, job.alongX, count, lines,
                [](const float& cell, float& voxel) { voxel = cell; });
    __syncwarp();
  }
}

}  // namespace

void ApplyDeriche(const Cuda& cuda, const Block<const float>& in, int axis, const Deriche& filter,
                  const Block<float>& out) {
  const Index3 size = WithAxisFirst(in.size, axis);
  const Lines job{
      {in.data, size, WithAxisFirst(in.strides, axis)}, {out.data, size, WithAxisFirst(out.strides, axis)}, axis == 0};
  const auto bundles = static_cast<unsigned>(DivideUp(size[1], kWarpSize));
  static_assert(sizeof(Sweep<double>) <= kWarpSize, "DericheScratchBytes counts on a byte a voxel");
  Buffer<Sweep<double>> states(cuda, (size[0] - 1) / kWarpSize * size[1] * size[2]);
  Launch(cuda, DericheKernel, static_cast<unsigned>(bundles * size[2]), kWarpSize, 0, job, filter, bundles,
         states.data());
}

}  // namespace cudafilters::convolution
