#include "core/base/cuda/runtime.cuh"
#include "core/sets/products.h"

namespace cudafilters::sets {
namespace {

constexpr int kThreads = 1024;
constexpr int kGroup = 16;  // Threads that walk one list of the index.

// A block clears its row and counts into it at once, while the row is still in L2.
__global__ void __launch_bounds__(kThreads) SparseKernel(const SparseProduct product) {
  std::uint32_t* const counts = product.counts[blockIdx.x];
  for (unsigned column = threadIdx.x; column < static_cast<unsigned>(product.columns); column += kThreads) {
    counts[column] = 0;
  }
  __syncthreads();
  const std::uint32_t* const elements = product.first[blockIdx.x];
  const std::uint32_t size = product.first.sizes[blockIdx.x];
  for (std::uint32_t i = threadIdx.x / kGroup; i < size; i += kThreads / kGroup) {
    const std::uint32_t* const holders = product.index[elements[i]];
    const std::uint32_t frequency = product.index.sizes[elements[i]];
    for (std::uint32_t j = threadIdx.x % kGroup; j < frequency; j += kGroup) {
      atomicAdd(&counts[holders[j]], 1U);
    }
  }
}

}  // namespace

void MultiplySparse(const Cuda& cuda, const SparseProduct& product) {
  Launch(cuda, SparseKernel, product.rows, kThreads, 0, product);
}

}  // namespace cudafilters::sets
