#include "core/memory/buffer.h"
#include "core/resampling/cuda/convert.cuh"
#include "core/resampling/prefilter.h"

// In float, the response of the one pole of orders 2 and 3 is lost in rounding after a dozen voxels. So a thread
// filters a short piece of a line in its registers, and each pass reads and writes the image once.

namespace cudafilters::resampling {
namespace {

constexpr int kThreads = 128;
constexpr int kPiece = 32;
constexpr int kHalo = 12;

struct Pole {
  float z;
  float scale;
};

// Calls `load` for each position from -kHalo to kPiece + kHalo - 1, and then `store` for each in the piece.
template <class Load, class Store>
__device__ __forceinline__ void FilterPiece(Pole pole, const Load& load, const Store& store) {
  float forward[kPiece + kHalo];
  float state = load(-kHalo) / (1 - pole.z);
#pragma unroll
  for (int i = 1 - kHalo; i < kPiece + kHalo; ++i) {
    state = load(i) + pole.z * state;
    if (i >= 0) {
      forward[i] = state;
    }
  }
  state /= 1 - pole.z;
#pragma unroll
  for (int i = kPiece + kHalo - 2; i >= 0; --i) {
    state = forward[i] + pole.z * state;
    if (i < kPiece) {
      store(i, pole.scale * state);
    }
  }
}

// Position `i` of a line that is mirrored at both ends and longer than the halo. What lies past the halo is not used.
__device__ __forceinline__ int OnLine(int i, int length) {
  return max(length - 1 - abs(length - 1 - abs(i)), 0);
}

// The image is `groups` arrays of `length` rows, each of `stride` voxels, and lines cross the rows.
__global__ void __launch_bounds__(kThreads)
    FilterColumnsKernel(const float* __restrict__ input, float* __restrict__ output, int length, std::int64_t stride,
                        std::int64_t lines, unsigned pieces, Pole pole) {
  const std::int64_t line = std::int64_t{blockIdx.x / pieces} * kThreads + threadIdx.x;
  if (line >= lines) {
    return;
  }
  const int first = static_cast<int>(blockIdx.x % pieces) * kPiece;
  const std::int64_t start = line / stride * stride * length + line % stride;
  FilterPiece(
      pole, [&](int i) { return input[start + OnLine(first + i, length) * stride]; },
      [&](int i, float value) {
        if (first + i < length) {
          output[start + (first + i) * stride] = value;
        }
      });
}

// A block turns 32 rows round in shared memory, so that warps move along rows in memory and across them to filter.
__global__ void __launch_bounds__(kThreads)
    FilterRowsKernel(const float* __restrict__ input, float* __restrict__ output, int length, std::int64_t rows,
                     unsigned spans, Pole pole) {
  constexpr int kSpan = kThreads;
  __shared__ float tile[kWarpSize][kSpan + 2 * kHalo + 1];
  const std::int64_t firstRow = std::int64_t{blockIdx.x / spans} * kWarpSize;
  const int first = static_cast<int>(blockIdx.x % spans) * kSpan;
  const int lastRow = static_cast<int>(std::min<std::int64_t>(rows - firstRow, +kWarpSize)) - 1;
  const int thread = static_cast<int>(threadIdx.x);
  const int lane = thread % kWarpSize;
  const int warp = thread / kWarpSize;
  const auto rowAt = [&](int row) { return (firstRow + min(row, lastRow)) * length; };

  const int x = OnLine(first + thread, length);
#pragma unroll
  for (int row = 0; row < kWarpSize; ++row) {
    tile[row][kHalo + thread] = input[rowAt(row) + x];
  }
  if (lane < 2 * kHalo) {
    const int column = lane < kHalo ? lane : lane + kSpan;
    const int haloX = OnLine(first + column - kHalo, length);
#pragma unroll
    for (int row = 0; row < kWarpSize; row += kThreads / kWarpSize) {
      tile[row + warp][column] = input[rowAt(row + warp) + haloX];
    }
  }
  __syncthreads();
  float* const piece = &tile[lane][kHalo + warp * kPiece];
  float filtered[kPiece];
  FilterPiece(
      pole, [&](int i) { return piece[i]; }, [&](int i, float value) { filtered[i] = value; });
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kPiece; ++i) {
    piece[i] = filtered[i];
  }
  __syncthreads();
  if (first + thread < length) {
#pragma unroll 8
    for (int row = 0; row <= lastRow; ++row) {
      output[rowAt(row) + first + thread] = tile[row][kHalo + thread];
    }
  }
}

void FilterInPieces(const Cuda& cuda, const float* input, float* output, const Index3& size, int axis,
                    const Poles& poles) {
  const Pole pole{static_cast<float>(poles.values[0]), static_cast<float>(-poles.values[0] * poles.gain)};
  const auto length = static_cast<int>(size[axis]);
  const std::int64_t lines = Product(size) / length;
  if (axis == 0) {
    const auto spans = static_cast<unsigned>(DivideUp(length, kThreads));
    Launch(cuda, FilterRowsKernel, static_cast<unsigned>(DivideUp(lines, kWarpSize) * spans), kThreads, 0, input,
           output, length, lines, spans, pole);
  } else {
    const auto pieces = static_cast<unsigned>(DivideUp(length, kPiece));
    Launch(cuda, FilterColumnsKernel, static_cast<unsigned>(DivideUp(lines, kThreads) * pieces), kThreads, 0, input,
           output, length, DenseStrides(size)[axis], lines, pieces, pole);
  }
}

template <class Real>
__global__ void __launch_bounds__(kThreads)
    FilterLinesKernel(Real* coefficients, std::int64_t length, std::int64_t stride, std::int64_t lines, Poles poles) {
  if (const std::int64_t line = std::int64_t{blockIdx.x} * kThreads + threadIdx.x; line < lines) {
    FilterLines<1>(coefficients + line / stride * stride * length + line % stride, length, stride, poles);
  }
}

template <class Real>
void FilterWholeLines(const Cuda& cuda, Real* coefficients, const Index3& size, int axis, const Poles& poles) {
  if (size[axis] > 1 && poles.count > 0) {
    const std::int64_t lines = Product(size) / size[axis];
    Launch(cuda, FilterLinesKernel<Real>, static_cast<unsigned>(DivideUp(lines, kThreads)), kThreads, 0, coefficients,
           size[axis], DenseStrides(size)[axis], lines, poles);
  }
}

}  // namespace

void Prefilter(const Cuda& cuda, const Pixels& input, const Index3& size, int order, float* coefficients) {
  const Poles poles(order);
  const auto inPieces = [&](std::int64_t length) {
    return poles.count > 0 && length > kHalo && length < std::numeric_limits<int>::max() / 2;
  };
  // The passes go back and forth between two buffers, and end in the caller's.
  int passes = static_cast<int>(std::count_if(size.begin(), size.end(), inPieces));
  Buffer<float> spare(cuda, passes > 0 ? Product(size) : 0);
  const auto destination = [&] { return passes % 2 == 0 ? coefficients : spare.data(); };
  const auto* source = static_cast<const float*>(input.data);
  if (passes == 0 || input.strides != DenseStrides(size)) {
    Convert(cuda, input, size, destination());
    source = destination();
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (inPieces(size[axis])) {
      --passes;
      FilterInPieces(cuda, source, destination(), size, axis, poles);
      source = destination();
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!inPieces(size[axis])) {
      FilterWholeLines(cuda, coefficients, size, axis, poles);
    }
  }
}

void Prefilter(const Cuda& cuda, const Pixels& input, const Index3& size, int order, double* coefficients) {
  Convert(cuda, input, size, coefficients);
  for (int axis = 0; axis < 3; ++axis) {
    FilterWholeLines(cuda, coefficients, size, axis, Poles(order));
  }
}

}  // namespace cudafilters::resampling
