#include <cub/device/device_histogram.cuh>

#include "Testing/Benchmarks/cub_histogram.h"
#include "core/base/cuda/runtime.cuh"
#include "core/memory/buffer.h"

namespace cudafilters {
namespace {

template <class T, class Level>
std::function<void()> Prepare(const Cuda& cuda, const T* values, int count, int bins, Level high,
                              std::uint32_t* counts) {
  const auto call = [=](void* scratch, std::size_t bytes) {
    Check(cub::DeviceHistogram::HistogramEven(scratch, bytes, values, counts, bins + 1, Level{0}, high, count,
                                              StreamOf(cuda)),
          "run CUB's histogram");
    return bytes;
  };
  const auto scratch = std::make_shared<Buffer<std::byte>>(cuda, call(nullptr, 0));
  return [=] { call(scratch->data(), scratch->bytes()); };
}

}  // namespace

std::function<void()> CubHistogram(const Cuda& cuda, const float* values, int count, int bins, std::uint32_t* counts) {
  return Prepare(cuda, values, count, bins, 1.0F, counts);
}

std::function<void()> CubHistogram(const Cuda& cuda, const std::uint8_t* values, int count, int bins,
                                   std::uint32_t* counts) {
  return Prepare(cuda, values, count, bins, 256, counts);
}

}  // namespace cudafilters
