#pragma once

#include <cstdint>
#include <functional>

#include "core/base/executor.h"

namespace cudafilters {

// Each returns a function that queues CUB's HistogramEven on device memory. They exist only in a build with CUDA.

/// Over the range from 0 to 1.
std::function<void()> CubHistogram(const Cuda& cuda, const float* values, int count, int bins, std::uint32_t* counts);
/// Over the range from 0 to 256.
std::function<void()> CubHistogram(const Cuda& cuda, const std::uint8_t* values, int count, int bins,
                                   std::uint32_t* counts);

}  // namespace cudafilters
