#pragma once

#include <cuda_pipeline.h>

#include "core/base/cuda/runtime.cuh"
#include "core/mahalanobis/kernels.h"

// A block of threads multiplies each of `kRows` vectors by each of `kColumns` others, a slice of the dimensions at a
// time. Every product is summed in the same order, wherever it lies in the tile.

namespace cudafilters::mahalanobis::tile {

constexpr int kRows = 128;
constexpr int kColumns = 64;
constexpr int kThreads = 256;
constexpr int kSlice = 16;
constexpr int kStep = 8;  ///< The columns, and the dimensions, of one instruction of the tensor cores.
constexpr int kGroups = kColumns / kStep;
constexpr int kLanesPerRow = 4;

/// A thread's part of the tile, as the tensor cores deal it out: of two rows, two columns in each group.
struct Sums {
  __device__ static int Row(int half) { return threadIdx.x / kWarpSize * 16 + threadIdx.x % kWarpSize / 4 + 8 * half; }
  __device__ static int Column(int group, int side) { return group * kStep + threadIdx.x % kLanesPerRow * 2 + side; }

  /// Calls `visit(half, column, sum)` for the groups from `kBegin` to `kEnd`.
  template <int kBegin = 0, int kEnd = kGroups, class Visit>
  __device__ __forceinline__ void ForEach(const Visit& visit) const {
#pragma unroll
    for (int number = 4 * kBegin; number < 4 * kEnd; ++number) {
      visit(number / 2 % 2, Column(number / 4, number % 2), at[number / 4][number % 4]);
    }
  }

  double at[kGroups][4] = {};
};

/// Each vector's pairs of values are shuffled, so that no access below meets a bank conflict.
template <int kCount>
struct Staged {
  __device__ double2& Pair(int vector, int pair) { return pairs[vector][pair ^ (vector % 2 * 4 + vector / 2 % 4)]; }
  __device__ double& Value(int vector, int k) { return reinterpret_cast<double*>(&Pair(vector, k / 2))[k % 2]; }

  double2 pairs[kCount][kSlice / 2];
};

struct Slice {
  Staged<kRows> rows;
  Staged<kColumns> columns;
};

/// One is multiplied while the other is on its way from memory.
using Slices = Slice[2];

/// The vectors of a block from `first` on. The last one stands in for those past the end.
struct Vectors {
  __device__ Vectors(const Block& block, std::int64_t first)
      : values(block.values + first * block.stride),
        last(static_cast<int>(std::min<std::int64_t>(block.count - 1 - first, int{kRows}))),
        stride(block.stride) {}

  /// Starts to copy the slice that opens with dimension `first`.
  template <int kCount>
  __device__ void Stage(Staged<kCount>& staged, int first, int depth) const {
    (stride | depth) % 2 == 0 ? StageAs<double2>(staged, first, depth) : StageAs<double>(staged, first, depth);
  }

  template <class Cell, int kCount>
  __device__ void StageAs(Staged<kCount>& staged, int first, int depth) const {
    constexpr int kWidth = sizeof(Cell) / sizeof(double);
    constexpr int kLanes = kSlice / kWidth;
    const int k = threadIdx.x % kLanes * kWidth;
#pragma unroll 2
    for (int done = 0; done < kCount; done += kThreads / kLanes) {
      const int vector = done + threadIdx.x / kLanes;
      if (auto* const cell = reinterpret_cast<Cell*>(&staged.Value(vector, k)); first + k < depth) {
        __pipeline_memcpy_async(cell, values + (min(vector, last) * stride + first + k), sizeof(Cell));
      } else {
        *cell = {};
      }
    }
  }

  const double* values;
  int last;
  int stride;
};

enum class Term { Product, SquaredDifference };

// Adds one step of dimensions to the groups from `begin` to `end`.
template <Term kTerm>
__device__ __forceinline__ void AddStep(Slice& shared, int step, int begin, int end, Sums& sums) {
#if __CUDA_ARCH__ >= 900
  if constexpr (kTerm == Term::Product) {
    const int pair = step * kStep / 2 + threadIdx.x % kLanesPerRow;
    const double2 upper = shared.rows.Pair(Sums::Row(0), pair);
    const double2 lower = shared.rows.Pair(Sums::Row(1), pair);
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
      if (group >= begin && group < end) {
        const double2 y = shared.columns.Pair(group * kStep + threadIdx.x % kWarpSize / kLanesPerRow, pair);
        double* const sum = sums.at[group];
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+d"(sum[0]), "+d"(sum[1]), "+d"(sum[2]), "+d"(sum[3])
            : "d"(upper.x), "d"(lower.x), "d"(upper.y), "d"(lower.y), "d"(y.x), "d"(y.y));
      }
    }
  } else
#endif
  {
#pragma unroll 1
    for (int k = step * kStep; k < (step + 1) * kStep; ++k) {
      const double xs[2] = {shared.rows.Value(Sums::Row(0), k), shared.rows.Value(Sums::Row(1), k)};
#pragma unroll
      for (int number = 0; number < 4 * kGroups; ++number) {
        if (const int group = number / 4; group >= begin && group < end) {
          const double x = xs[number / 2 % 2];
          const double y = shared.columns.Value(Sums::Column(group, number % 2), k);
          sums.at[group][number % 4] += kTerm == Term::Product ? x * y : (x - y) * (x - y);
        }
      }
    }
  }
}

/// Sums over `depth` dimensions, for the first `groups`. With `kTriangular`, column c has zeros past dimension
/// `diagonal + c`. No thread may be using `slices` when it starts, and none is when it ends.
template <Term kTerm, bool kTriangular = false, class Rows>
__device__ __forceinline__ Sums Accumulate(Slices& slices, const Rows& rows, const Vectors& columns, int depth,
                                           int groups = kGroups, int diagonal = 0) {
  Sums sums;
#pragma unroll 1
  for (int first = -kSlice; first < depth; first += kSlice) {
    if (const int next = first + kSlice; next < depth) {
      Slice& slice = slices[next / kSlice % 2];
      columns.Stage(slice.columns, next, depth);
      rows.Stage(slice.rows, next, depth);
    }
    __pipeline_commit();
#pragma unroll
    for (int step = 0; step < kSlice / kStep; ++step) {
      if (const int k = first + step * kStep; first >= 0 && k < depth) {
        AddStep<kTerm>(slices[first / kSlice % 2], step, kTriangular ? (k - diagonal) / kStep : 0, groups, sums);
      }
    }
    __pipeline_wait_prior(0);
    __syncthreads();
  }
  return sums;
}

}  // namespace cudafilters::mahalanobis::tile
