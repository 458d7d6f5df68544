#include "core/mahalanobis/cuda/tile.cuh"

namespace cudafilters::mahalanobis {
namespace {

using namespace tile;

struct Shared {
  Slices slices;
  std::int64_t offsets[kRows];
};

// The samples of a tile, in their stored type and where the caller has them.
struct CentredRows {
  __device__ void Stage(Staged<kRows>& staged, int first, int depth) const {
    constexpr int kAtOnce = kThreads / kSlice;  // Samples, with a thread for each dimension.
    const int k = first + threadIdx.x % kSlice;
    const int inside = min(k, depth - 1);
    const double middle = centre[inside];
    VisitPixelType(pixels.type, [&](auto zero) {
      using T = decltype(zero);
      T values[kRows / kAtOnce];
#pragma unroll
      for (int i = 0; i < kRows / kAtOnce; ++i) {
        values[i] = static_cast<const T*>(pixels.data)[offsets[threadIdx.x / kSlice + i * kAtOnce] + inside];
      }
#pragma unroll
      for (int i = 0; i < kRows / kAtOnce; ++i) {
        staged.Value(threadIdx.x / kSlice + i * kAtOnce, k % kSlice) =
            k < depth ? static_cast<double>(values[i]) - middle : 0;
      }
    });
  }

  const Pixels& pixels;
  const std::int64_t* offsets;
  const double* centre;
};

__global__ void __launch_bounds__(kThreads, 2) WhitenKernel(const __grid_constant__ WhiteningJob job) {
  extern __shared__ double2 storage[];
  Shared& shared = *reinterpret_cast<Shared*>(storage);
  const SampleList& samples = job.samples;
  const int dimension = samples.pixels.components;
  const std::int64_t top = std::int64_t{blockIdx.x} * kRows;
  if (threadIdx.x < kRows) {
    shared.offsets[threadIdx.x] =
        Offset(samples.At(std::min(top + threadIdx.x, samples.count - 1)), samples.pixels.strides);
  }
  __syncthreads();
  const CentredRows rows{samples.pixels, shared.offsets, job.centre};
  double squares[2] = {};
  for (int left = 0; left < dimension; left += kColumns) {
    const int width = min(dimension - left, kColumns);
    const Vectors columns({job.inverse, dimension, dimension, dimension}, left);
    Accumulate<Term::Product, true>(shared.slices, rows, columns, left + width, (width + kStep - 1) / kStep, left)
        .ForEach([&](int half, int column, double value) {
          if (const std::int64_t sample = top + Sums::Row(half); column < width) {
            squares[half] += value * value;
            if (job.block != nullptr && sample < samples.count) {
              job.block[sample * dimension + left + column] = value;
            }
          }
        });
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    double square = squares[half];
    square += __shfl_xor_sync(kWholeWarp, square, 1);
    square += __shfl_xor_sync(kWholeWarp, square, 2);
    if (const std::int64_t sample = top + Sums::Row(half);
        job.block == nullptr && threadIdx.x % kLanesPerRow == 0 && sample < samples.count) {
      job.distances.pixels.Store(job.distances.At(sample), RootOrNaN(square));
    }
  }
}

}  // namespace

void Whiten(const Cuda& cuda, const WhiteningJob& job) {
  ReserveSharedMemory(WhitenKernel, sizeof(Shared));
  Launch(cuda, WhitenKernel, static_cast<unsigned>(DivideUp(job.samples.count, kRows)), kThreads, sizeof(Shared), job);
}

}  // namespace cudafilters::mahalanobis
