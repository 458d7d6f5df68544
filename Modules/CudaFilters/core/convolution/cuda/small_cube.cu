#include <cuda_pipeline.h>

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/stencil.h"

// A block marches along z through a column of the image. Slices arrive in shared memory ahead of their use, and each is
// added to all the output slices that it touches, which wait in registers. The weights are kernel parameters.

namespace cudafilters::convolution {
namespace {

constexpr int kThreads = 256;
constexpr int kThreadsAlongX = 32;
constexpr int kColumns = 4;  // Outputs of a thread along x.
constexpr int kWidth = kThreadsAlongX * kColumns;
constexpr int kStages = 4;

template <int kSize>
struct Cube {
  static constexpr int kRows = kSize == 3 ? 2 : 1;  // Outputs of a thread along y.
  static constexpr int kHeight = kThreads / kThreadsAlongX * kRows;
  static constexpr int kVectors = (kColumns + kSize - 1 + 3) / 4;  // Of four floats, that a thread reads from a row.
  static constexpr int kPitch = kWidth + 4 * (kVectors - 1);
  static constexpr int kCells = kPitch * (kHeight + kSize - 1);
  static constexpr int kLoads = (kCells + kThreads - 1) / kThreads;

  float weights[kSize][kSize][kSize];
};

template <int kSize>
__global__ void __launch_bounds__(kThreads, kSize == 7 ? 2 : 3)
    SmallCubeKernel(const Source<float> in, const Cube<kSize> cube, const Block<float> out, int tilesX, int tilesY,
                    int depth, bool aligned) {
  using Shape = Cube<kSize>;
  __shared__ __align__(16) float slices[kStages][Shape::kLoads * kThreads];
  const std::int64_t x0 = std::int64_t{blockIdx.x % tilesX} * kWidth;
  const std::int64_t y0 = std::int64_t{blockIdx.x / tilesX % tilesY} * Shape::kHeight;
  const std::int64_t z0 = std::int64_t{blockIdx.x / tilesX / tilesY} * depth;
  const int steps = static_cast<int>(std::min<std::int64_t>(depth, out.size[2] - z0)) + kSize - 1;

  // Where in a slice this thread's cells come from. Those beyond a constant boundary are negative.
  int offsets[Shape::kLoads];
#pragma unroll
  for (int i = 0; i < Shape::kLoads; ++i) {
    const int cell = min(i * kThreads + threadIdx.x, Shape::kCells - 1);
    const std::int64_t x = in.Find(0, x0 + cell % Shape::kPitch);
    const std::int64_t y = in.Find(1, y0 + cell / Shape::kPitch);
    offsets[i] = (x | y) < 0 ? -1 : static_cast<int>(y * in.block.strides[1] + x);
  }
  const auto fetch = [&](int step) {
    if (step < steps) {
      const std::int64_t z = in.Find(2, z0 + step);
      const float* slice = in.block.Row(0, z);
      const int noSlice = z < 0 ? -1 : 0;
      float* cells = slices[step % kStages] + threadIdx.x;
#pragma unroll
      for (int i = 0; i < Shape::kLoads; ++i) {
        if ((offsets[i] | noSlice) < 0) {
          cells[i * kThreads] = in.outside;
        } else {
          __pipeline_memcpy_async(cells + i * kThreads, slice + offsets[i], sizeof(float));
        }
      }
    }
    __pipeline_commit();
  };
#pragma unroll 1
  for (int step = 0; step < kStages - 1; ++step) {
    fetch(step);
  }

  const int column = threadIdx.x % kThreadsAlongX * kColumns;
  const int row = threadIdx.x / kThreadsAlongX * Shape::kRows;
  const int columnsLeft = static_cast<int>(std::min<std::int64_t>(out.size[0] - x0 - column, kColumns));
  const int rowsLeft = static_cast<int>(std::min<std::int64_t>(out.size[1] - y0 - row, Shape::kRows));
  float* to = out.Row(y0 + row, z0) + x0 + column;
  // sums[k] belongs to the output for which the present slice meets slice k of the kernel.
  float sums[kSize][Shape::kRows][kColumns] = {};
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(step + kStages - 1);
    const float* corner = slices[step % kStages] + row * Shape::kPitch + column;
#pragma unroll
    for (int line = 0; line < Shape::kRows + kSize - 1; ++line) {
      float values[4 * Shape::kVectors];
#pragma unroll
      for (int i = 0; i < Shape::kVectors; ++i) {
        const float4 four = reinterpret_cast<const float4*>(corner + line * Shape::kPitch)[i];
        values[4 * i] = four.x, values[4 * i + 1] = four.y, values[4 * i + 2] = four.z, values[4 * i + 3] = four.w;
      }
#pragma unroll
      for (int r = 0; r < Shape::kRows; ++r) {
        const int ky = line - r;
        if (ky < 0 || ky >= kSize) {
          continue;
        }
#pragma unroll
        for (int kx = 0; kx < kSize; ++kx) {
#pragma unroll
          for (int kz = kSize - 1; kz >= 0; --kz) {
#pragma unroll
            for (int c = 0; c < kColumns; ++c) {
              // A slice's first tap also moves each sum on by one place.
              const float before = kx + ky > 0 ? sums[kz][r][c] : (kz > 0 ? sums[kz - 1][r][c] : 0.0F);
              sums[kz][r][c] = fmaf(cube.weights[kz][ky][kx], values[c + kx], before);
            }
          }
        }
      }
    }
    if (step < kSize - 1) {
      continue;
    }
#pragma unroll
    for (int r = 0; r < Shape::kRows; ++r) {
      const float* done = sums[kSize - 1][r];
      if (r < rowsLeft && aligned && columnsLeft == kColumns) {
        *reinterpret_cast<float4*>(to + r * out.strides[1]) = {done[0], done[1], done[2], done[3]};
      } else if (r < rowsLeft) {
#pragma unroll
        for (int c = 0; c < kColumns; ++c) {
          if (c < columnsLeft) {
            to[r * out.strides[1] + c] = done[c];
          }
        }
      }
    }
    to += out.strides[2];
  }
}

template <int kSize>
void LaunchSmallCube(const Cuda& cuda, const Source<float>& in, const Taps& taps, const Block<float>& out) {
  Cube<kSize> cube;
  for (int tap = 0; tap < kSize * kSize * kSize; ++tap) {
    cube.weights[tap / (kSize * kSize)][tap / kSize % kSize][tap % kSize] = static_cast<float>(taps.weights[tap]);
  }
  const auto tilesX = static_cast<int>(DivideUp(out.size[0], kWidth));
  const auto tilesY = static_cast<int>(DivideUp(out.size[1], Cube<kSize>::kHeight));
  // Enough blocks to keep the multiprocessors level, yet deep enough to pay for the slices that start each column.
  const std::int64_t layers = DivideUp((kSize == 3 ? 15 : 7) * cuda.multiprocessors, std::int64_t{tilesX} * tilesY);
  const auto depth = static_cast<int>(std::max<std::int64_t>(DivideUp(out.size[2], layers), 4 * kSize));
  const bool aligned =
      reinterpret_cast<std::uintptr_t>(out.data) % sizeof(float4) == 0 && (out.strides[1] | out.strides[2]) % 4 == 0;
  const auto blocks = static_cast<unsigned>(DivideUp(out.size[2], depth) * tilesX * tilesY);
  Launch(cuda, SmallCubeKernel<kSize>, blocks, kThreads, 0, in, cube, out, tilesX, tilesY, depth, aligned);
}

}  // namespace

void ApplySmallCube(const Cuda& cuda, const Source<float>& in, const Taps& taps, const Block<float>& out) {
  const std::int64_t size = taps.size[0];
  (size == 3 ? LaunchSmallCube<3> : (size == 5 ? LaunchSmallCube<5> : LaunchSmallCube<7>))(cuda, in, taps, out);
}

}  // namespace cudafilters::convolution
