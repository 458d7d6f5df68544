#include "core/base/cuda/runtime.cuh"
#include "core/mahalanobis/pair_kernels.h"

namespace cudafilters::mahalanobis {
namespace {

// A block takes a square tile of pairs, a slice of the dimensions at a time. A thread holds kEach × kEach of the sums.
constexpr int kSide = 16;
constexpr int kEach = 4;
constexpr int kTile = kSide * kEach;
constexpr int kSlice = 16;

using Slice = double[kSlice][kTile + 1];

__device__ void Stage(const Block& block, std::int64_t first, int firstDimension, Slice& slice) {
  static_assert(kSlice == kSide);
  const int k = firstDimension + threadIdx.x;
  for (int i = threadIdx.y; i < kTile; i += kSide) {
    slice[threadIdx.x][i] =
        first + i < block.count && k < block.dimension ? block.values[(first + i) * block.stride + k] : 0;
  }
}

__global__ void __launch_bounds__(kSide* kSide)
    PairsKernel(const Block across, const Block down, const PairOutput out) {
  __shared__ Slice xs;
  __shared__ Slice ys;
  const std::int64_t tilesAcross = DivideUp(across.count, kTile);
  const std::int64_t left = blockIdx.x % tilesAcross * kTile;
  const std::int64_t top = blockIdx.x / tilesAcross * kTile;
  double squares[kEach][kEach] = {};
  for (int first = 0; first < across.dimension; first += kSlice) {
    __syncthreads();
    Stage(across, left, first, xs);
    Stage(down, top, first, ys);
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < min(kSlice, across.dimension - first); ++k) {
      for (int row = 0; row < kEach; ++row) {
        for (int column = 0; column < kEach; ++column) {
          const double difference = xs[k][column * kSide + threadIdx.x] - ys[k][row * kSide + threadIdx.y];
          squares[row][column] += difference * difference;
        }
      }
    }
  }
#pragma unroll
  for (int row = 0; row < kEach; ++row) {
#pragma unroll
    for (int column = 0; column < kEach; ++column) {
      const std::int64_t x = left + column * kSide + threadIdx.x;
      const std::int64_t y = top + row * kSide + threadIdx.y;
      if (x < across.count && y < down.count) {
        out.Store(x, y, squares[row][column]);
      }
    }
  }
}

}  // namespace

void StorePairs(const Cuda& cuda, const Block& across, const Block& down, const PairOutput& output) {
  const auto tiles = static_cast<unsigned>(DivideUp(across.count, kTile) * DivideUp(down.count, kTile));
  Launch(cuda, PairsKernel, tiles, dim3(kSide, kSide), 0, across, down, output);
}

}  // namespace cudafilters::mahalanobis
