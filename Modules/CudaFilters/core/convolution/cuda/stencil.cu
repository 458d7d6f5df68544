#include <cuda_pipeline.h>

#include <numeric>

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/cuda/slide.cuh"
#include "core/convolution/stencil.h"
#include "core/memory/buffer.h"

// Kernels of any size. A block computes a tile of one slice from shared memory, and a thread a run of one column.

namespace cudafilters::convolution {
namespace {

constexpr int kRun = 16;
constexpr int kHeight = 4 * kRun;
constexpr int kWidth = 2 * kRun;
constexpr int kThreads = kWidth * kHeight / kRun;
// A longer kernel is applied in pieces, which keeps a tile within the 48 KiB that every card offers.
template <class Real>
constexpr int kLongestPiece = sizeof(Real) == 4 ? 49 : 25;
constexpr std::size_t kMostSharedBytes = 48 << 10;

// The pitch is odd, so that a warp may walk along rows as well as along columns without bank conflicts.
CUDAFILTERS_HD int PitchFor(int tapsX) {
  return (kWidth + tapsX - 1) | 1;
}

template <class Real>
std::size_t TileBytes(std::int64_t tapsX, std::int64_t tapsY) {
  return sizeof(Real) * PitchFor(static_cast<int>(tapsX)) * (kHeight + tapsY - 1);
}

struct Tiling {
  unsigned alongX;
  unsigned alongY;

  __device__ Index3 Corner() const {
    return {std::int64_t{blockIdx.x % alongX} * kWidth, std::int64_t{blockIdx.x / alongX % alongY} * kHeight,
            blockIdx.x / alongX / alongY};
  }
};

template <class Real>
__device__ __forceinline__ Real* SharedTile() {
  extern __shared__ double storage[];
  return reinterpret_cast<Real*>(storage);
}

// Fills the shared tile with what `tapsX` by `tapsY` taps read from `corner` on, and waits for it.
template <class Real>
__device__ __forceinline__ void LoadTile(const Source<Real>& in, const Index3& corner, int tapsX, int tapsY) {
  constexpr int kWarps = kThreads / kWarpSize;
  const int pitch = PitchFor(tapsX);
  const int height = kHeight + tapsY - 1;
  const int firstRow = threadIdx.x / kWarpSize;
  const std::int64_t top = corner[1] + in.shift[1];
  const std::int64_t z = in.Find(2, corner[2]);
  // The rows from `begin` to `end` need no boundary.
  const int begin = static_cast<int>(std::min<std::int64_t>(std::max<std::int64_t>(-top, 0), height));
  const int end = static_cast<int>(std::max<std::int64_t>(std::min<std::int64_t>(in.block.size[1] - top, height), 0));
#pragma unroll 1
  for (int column = threadIdx.x % kWarpSize; column < kWidth + tapsX - 1; column += kWarpSize) {
    const std::int64_t x = in.Find(0, corner[0] + column);
    Real* cells = SharedTile<Real>() + column;
    int row = firstRow;
    const auto loadFolded = [&](int until) {
#pragma unroll 1
      for (; row < until; row += kWarps) {
        const std::int64_t y = in.Find(1, corner[1] + row);
        if ((x | y | z) < 0) {
          cells[row * pitch] = in.outside;
        } else {
          __pipeline_memcpy_async(cells + row * pitch, in.block.Row(y, z) + x, sizeof(Real));
        }
      }
    };
    if ((x | z) >= 0) {
      loadFolded(begin);
      const Real* from = in.block.Row(top + row, z) + x;
#pragma unroll 4
      for (; row < end; row += kWarps, from += kWarps * in.block.strides[1]) {
        __pipeline_memcpy_async(cells + row * pitch, from, sizeof(Real));
      }
    }
    loadFolded(height);
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <class Real>
__device__ __forceinline__ void AddRun(Real (&sums)[kRun], const Real* samples, int step, const Real* weights,
                                       int weightStep, int taps) {
  Slide(
      sums, taps, [&](int tap) { return __ldg(weights + tap * weightStep); }, [&](int i) { return samples[i * step]; },
      [](Real& sum, Real weight, Real sample) { sum += weight * sample; });
}

// This thread's first cell of the shared tile.
template <class Real>
__device__ __forceinline__ const Real* RunStart(int pitch) {
  return SharedTile<Real>() + threadIdx.x / kWidth * kRun * pitch + threadIdx.x % kWidth;
}

template <class Real>
__device__ __forceinline__ void StoreRun(const Real (&sums)[kRun], const Index3& corner, const Quantizer& quantizer,
                                         const Block<Real>& out) {
  const std::int64_t x = corner[0] + threadIdx.x % kWidth;
  const std::int64_t y = corner[1] + threadIdx.x / kWidth * kRun;
  const int count = x < out.size[0] ? static_cast<int>(std::min<std::int64_t>(out.size[1] - y, kRun)) : 0;
  Real* to = out.Row(y, corner[2]) + x;
#pragma unroll
  for (int i = 0; i < kRun; ++i, to += out.strides[1]) {
    if (i < count) {
      *to = std::is_same_v<Real, double> ? quantizer(sums[i]) : sums[i];  // Integer images are summed in double.
    }
  }
}

template <class Real>
__global__ void __launch_bounds__(kThreads, sizeof(Real) == 4 ? 6 : 3)
    DirectKernel(const Source<Real> in, const Real* weights, const int3 taps, const Quantizer quantizer,
                 const Block<Real> out, const Tiling tiling) {
  constexpr int kPiece = kLongestPiece<Real>;
  const Index3 corner = tiling.Corner();
  Real total[kRun] = {};
  for (int z = 0; z < taps.z; ++z) {
    for (int y = 0; y < taps.y; y += kPiece) {
      for (int x = 0; x < taps.x; x += kPiece) {
        const int tapsX = min(kPiece, taps.x - x);
        const int tapsY = min(kPiece, taps.y - y);
        const int pitch = PitchFor(tapsX);
        LoadTile(in, {corner[0] + x, corner[1] + y, corner[2] + z}, tapsX, tapsY);
        // Each piece has its own sum, which keeps the rounding of float from piling up.
        Real sums[kRun] = {};
        const Real* piece = weights + (std::int64_t{z} * taps.y + y) * taps.x + x;
#pragma unroll 1
        for (int column = 0; column < tapsX; ++column) {
          AddRun(sums, RunStart<Real>(pitch) + column, pitch, piece + column, taps.x, tapsY);
        }
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          total[i] += sums[i];
        }
        __syncthreads();
      }
    }
  }
  StoreRun(total, corner, quantizer, out);
}

// The passes along x and y in one. That along x may have no taps. With one pointer to both rows of weights, each weight
// would cost five instructions more.
template <class Real>
__global__ void __launch_bounds__(kThreads, sizeof(Real) == 4 ? 8 : 4)
    SlicePassesKernel(const Source<Real> in, const Real* weightsX, int tapsX, const Real* weightsY, int tapsY,
                      const Quantizer quantizer, const Block<Real> out, const Tiling tiling) {
  const Index3 corner = tiling.Corner();
  const int pitch = PitchFor(max(tapsX, 1));
  LoadTile(in, corner, max(tapsX, 1), tapsY);
  if (tapsX > 0) {
    // Two lanes of one warp share a row, so the sums can replace the samples once the warp has read them.
    constexpr int kHalfWarp = kWarpSize / 2;
    const int rows = kHeight + tapsY - 1;
    const int lane = threadIdx.x % kWarpSize;
    for (int first = threadIdx.x / kWarpSize * kHalfWarp; first < rows; first += kThreads / 2) {
      const int row = first + lane % kHalfWarp;
      Real* cells = SharedTile<Real>() + min(row, rows - 1) * pitch + lane / kHalfWarp * kRun;
      Real sums[kRun] = {};
      AddRun(sums, cells, 1, weightsX, 1, tapsX);
      __syncwarp();
      if (row < rows) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          cells[i] = sums[i];
        }
      }
    }
    __syncthreads();
  }
  Real sums[kRun] = {};
  AddRun(sums, RunStart<Real>(pitch), pitch, weightsY, 1, tapsY);
  StoreRun(sums, corner, quantizer, out);
}

template <class Real, class Kernel, class... Arguments>
void LaunchTiles(const Cuda& cuda, Kernel kernel, std::size_t sharedBytes, const Block<Real>& out,
                 const Arguments&... arguments) {
  const Tiling tiling{static_cast<unsigned>(DivideUp(out.size[0], kWidth)),
                      static_cast<unsigned>(DivideUp(out.size[1], kHeight))};
  const auto blocks = static_cast<unsigned>(out.size[2] * tiling.alongX * tiling.alongY);
  Launch(cuda, kernel, blocks, kThreads, sharedBytes, arguments..., out, tiling);
}

template <class Real>
void LaunchDirect(const Cuda& cuda, const Source<Real>& in, const Real* weights, const Index3& size,
                  const Quantizer& quantizer, const Block<Real>& out) {
  const int3 taps{static_cast<int>(size[0]), static_cast<int>(size[1]), static_cast<int>(size[2])};
  const int piece = kLongestPiece<Real>;
  const std::size_t bytes = TileBytes<Real>(std::min(taps.x, piece), std::min(taps.y, piece));
  LaunchTiles(cuda, DirectKernel<Real>, bytes, out, in, weights, taps, quantizer);
}

// One pass. Along z it is a pass along y with the two axes exchanged.
template <class Real>
void LaunchAxis(const Cuda& cuda, Source<Real> in, int axis, const std::vector<double>& taps,
                const Quantizer& quantizer, Block<Real> out) {
  if (axis == 2) {
    for (Index3* entries : {&in.block.size, &in.block.strides, &in.shift, &out.size, &out.strides}) {
      std::swap((*entries)[1], (*entries)[2]);
    }
    std::swap(in.boundaries[1], in.boundaries[2]);
  }
  const int tapsX = axis == 0 ? static_cast<int>(taps.size()) : 1;
  const int tapsY = axis == 0 ? 1 : static_cast<int>(taps.size());
  std::vector<Real> values(taps.begin(), taps.end());
  values.push_back(1);  // What a pass along x does along y.
  const Buffer<Real> weights(cuda, values);
  if (const std::size_t bytes = TileBytes<Real>(tapsX, tapsY); bytes <= kMostSharedBytes) {
    const int passX = axis == 0 ? tapsX : 0;
    LaunchTiles(cuda, SlicePassesKernel<Real>, bytes, out, in, weights.data(), passX, weights.data() + passX, tapsY,
                quantizer);
  } else {
    LaunchDirect(cuda, in, weights.data(), {tapsX, tapsY, 1}, quantizer, out);
  }
}

}  // namespace

template <class Real>
void ApplyDirect(const Cuda& cuda, const Source<Real>& in, const Taps& taps, const Block<Real>& out) {
  if constexpr (std::is_same_v<Real, float>) {
    const std::int64_t sliceSpan = in.block.strides[1] * in.block.size[1];
    if (IsSmallCube(taps.size) && sliceSpan > 0 && sliceSpan + in.block.size[0] <= std::numeric_limits<int>::max()) {
      return ApplySmallCube(cuda, in, taps, out);
    }
  }
  const Buffer<Real> weights(cuda, std::vector<Real>(taps.weights.begin(), taps.weights.end()));
  LaunchDirect(cuda, in, weights.data(), taps.size, {}, out);
}

template <class Real>
void ApplySeparable(const Cuda& cuda, const Source<Real>& source, const AxisTaps& taps, const Block<Real>& out) {
  const Index3 kernel = taps.Size();
  const std::size_t fusedBytes = TileBytes<Real>(kernel[0], kernel[1]);
  const bool fused = !taps.betweenPasses.enabled && fusedBytes <= kMostSharedBytes;
  std::vector<Real> values(taps.weights[0].begin(), taps.weights[0].end());
  values.insert(values.end(), taps.weights[1].begin(), taps.weights[1].end());
  // Uploaded now, since a copy between two kernels leaves the device idle.
  const Buffer<Real> fusedWeights = fused ? Buffer<Real>(cuda, values) : Buffer<Real>();
  Source<Real> in = source;
  std::array<Buffer<Real>, 3> passes;
  for (int axis = 2; axis > (fused ? 1 : 0); --axis) {
    const std::vector<double>& weights = taps.weights[axis];
    if (weights == std::vector{1.0}) {
      continue;
    }
    // The pass covers the source's whole extent on the other axes, whose boundaries are still to come.
    Source<Real> lines = in;
    Index3 size = in.block.size;
    lines.shift = {};
    lines.shift[axis] = std::exchange(in.shift[axis], 0);
    size[axis] = out.size[axis];
    passes[axis] = Buffer<Real>(cuda, Product(size));
    LaunchAxis(cuda, lines, axis, weights, taps.betweenPasses, {passes[axis].data(), size, DenseStrides(size)});
    in.block = {passes[axis].data(), size, DenseStrides(size)};
    in.outside *= static_cast<Real>(std::accumulate(weights.begin(), weights.end(), 0.0));
  }
  if (!fused) {
    return LaunchAxis(cuda, in, 0, taps.weights[0], {}, out);
  }
  LaunchTiles(cuda, SlicePassesKernel<Real>, fusedBytes, out, in, fusedWeights.data(), static_cast<int>(kernel[0]),
              fusedWeights.data() + kernel[0], static_cast<int>(kernel[1]), Quantizer{});
}

template void ApplyDirect(const Cuda&, const Source<float>&, const Taps&, const Block<float>&);
template void ApplyDirect(const Cuda&, const Source<double>&, const Taps&, const Block<double>&);
template void ApplySeparable(const Cuda&, const Source<float>&, const AxisTaps&, const Block<float>&);
template void ApplySeparable(const Cuda&, const Source<double>&, const AxisTaps&, const Block<double>&);

}  // namespace cudafilters::convolution
