#pragma once

#include <cub/block/block_reduce.cuh>

#include "core/base/cuda/launch.cuh"
#include "core/memory/buffer.h"

// Apart from the other loops, because CUB is slow to compile.

namespace cudafilters {
namespace detail {

template <class Op, class Result>
__global__ void __launch_bounds__(kBlockThreads) ReduceVoxelsKernel(const Index3 size, const Op op, Result* partials) {
  using Reduction = cub::BlockReduce<Result, kBlockThreads>;
  __shared__ typename Reduction::TempStorage storage;
  Result result;
  VisitRowsByWarp(size, op, result);
  result = Reduction(storage).Reduce(result, [](Result a, const Result& b) {
    a.Merge(b);
    return a;
  });
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = result;
  }
}

}  // namespace detail

template <class Op>
typename Op::Result ReduceVoxels(const Cuda& cuda, const Index3& size, const Op& op) {
  using Result = typename Op::Result;
  const unsigned blocks = detail::RowBlocks(size, 4 * cuda.multiprocessors);
  Buffer<Result> partials(cuda, blocks);
  Launch(cuda, detail::ReduceVoxelsKernel<Op, Result>, blocks, detail::kBlockThreads, 0, size, op, partials.data());
  Result total;
  for (const Result& partial : partials.ToVector()) {
    total.Merge(partial);
  }
  return total;
}

}  // namespace cudafilters
