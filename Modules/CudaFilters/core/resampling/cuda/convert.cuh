#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/image/image_view.h"

namespace cudafilters::resampling {

template <class Real>
__global__ void ConvertKernel(const Pixels input, const Index3 size, Real* output) {
  if (const std::int64_t offset = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; offset < Product(size)) {
    output[offset] = static_cast<Real>(input.Load(IndexAt(offset, size)));
  }
}

/// Copies the first component of `input` to dense `output`.
template <class Real>
void Convert(const Cuda& cuda, const Pixels& input, const Index3& size, Real* output) {
  constexpr int kThreads = 256;
  Launch(cuda, ConvertKernel<Real>, static_cast<unsigned>(DivideUp(Product(size), kThreads)), kThreads, 0, input, size,
         output);
}

}  // namespace cudafilters::resampling
