#pragma once

#include <cub/block/block_reduce.cuh>

#include "core/base/cuda/launch.cuh"
#include "core/memory/buffer.h"

// Apart from the other loops, because CUB is slow to compile.

namespace cudafilters {
namespace detail {

template <class Op, class Result>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceVoxelsKernel(const ScanOrder voxels, const Op op, Result* partials) {
  using Reduction = cub::BlockReduce<Result, kBlockThreads>;
  __shared__ typename Reduction::TempStorage storage;
  Result result;
  AwaitEarlierKernels();
  for (std::int64_t place = ThreadOfGrid(); place < voxels.count; place += std::int64_t{gridDim.x} * kBlockThreads) {
    op(voxels(place), result);
  }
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
  const auto blocks = static_cast<unsigned>(
      std::min<std::int64_t>(DivideUp(Product(size), detail::kBlockThreads), 4 * cuda.multiprocessors));
  Buffer<Result> partials(cuda, blocks);
  LaunchEarly(cuda, detail::ReduceVoxelsKernel<Op, Result>, blocks, detail::kBlockThreads, 0, detail::ScanOrder(size),
              op, partials.data());
  Result total;
  for (const Result& partial : partials.ToVector()) {
    total.Merge(partial);
  }
  return total;
}

}  // namespace cudafilters
