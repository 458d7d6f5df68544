#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/timing.h"
#include "core/base/cuda/runtime.cuh"
#include "core/memory/buffer.h"

namespace cudafilters {
namespace {

constexpr int kThreads = 256;
constexpr int kChains = 8;
constexpr int kSteps = 16384;

__global__ void __launch_bounds__(kThreads) MultiplyAddKernel(float factor, float* out) {
  float chains[kChains];
  for (int chain = 0; chain < kChains; ++chain) {
    chains[chain] = threadIdx.x + chain;
  }
#pragma unroll 32
  for (int step = 0; step < kSteps; ++step) {
    for (float& value : chains) {
      value = value * factor + 1;
    }
  }
  float sum = 0;
  for (const float value : chains) {
    sum += value;
  }
  out[blockIdx.x * kThreads + threadIdx.x] = sum;
}

}  // namespace

CudaRates MeasureRates(const Cuda& cuda) {
  constexpr std::size_t kBytes = std::size_t{1} << 29;
  constexpr std::size_t kPinnedBytes = kBytes / 8;
  Buffer<float> from(cuda, kBytes / sizeof(float));
  Buffer<float> to(cuda, from.size());
  from.Zero();
  void* pinned = nullptr;
  Check(cudaMallocHost(&pinned, kPinnedBytes), "pin memory");
  const std::unique_ptr<void, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
  const auto time = [&](const std::function<void()>& queue) {
    return Milliseconds(5, queue, 10, [&] { Synchronize(cuda); });
  };
  const auto copy = [&](const void* source, std::size_t bytes) {
    return bytes /
           time([&] { Check(cudaMemcpyAsync(to.data(), source, bytes, cudaMemcpyDefault, StreamOf(cuda)), "copy"); });
  };
  const int blocks = 16 * cuda.multiprocessors;
  const double arithmetic = time([&] { Launch(cuda, MultiplyAddKernel, blocks, kThreads, 0, 0.5F, to.data()); });
  return {2 * copy(from.data(), kBytes), copy(pinned, kPinnedBytes),
          1.0 * blocks * kThreads * kChains * kSteps / arithmetic};
}

}  // namespace cudafilters
