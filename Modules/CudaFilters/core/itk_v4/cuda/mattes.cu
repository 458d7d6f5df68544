#include "core/base/cuda/runtime.cuh"
#include "core/itk_v4/mattes.h"

// Shared memory has no 64-bit atomic add, so a cell is two 32-bit words, and the lower carries into the upper. To keep
// the lanes of a warp off one address, a thread sums a run of neighbouring points in registers while they share a
// window, and neighbouring lanes add to different copies of the histogram.

namespace cudafilters::metrics {
namespace {

constexpr int kThreads = 512;
constexpr int kRun = 8;
constexpr int kPreferredSharedBytes = 72 << 10;

template <class T>
struct alignas(16) Run {
  T items[kRun];
};

// With no `copies`, the histogram is too large for shared memory.
template <class T>
__global__ void __launch_bounds__(kThreads)
    MattesKernel(const MattesBins bins, const T* moving, std::int64_t count, int copies, std::int64_t* cells) {
  extern __shared__ std::uint32_t shared[];
  const int sharedCells = copies > 0 ? bins.bins * bins.bins : 0;
  for (int word = threadIdx.x; word < 2 * sharedCells * copies; word += kThreads) {
    shared[word] = 0;
  }
  __syncthreads();

  const int toUpper = sharedCells * copies;
  std::uint32_t* const mine = shared + (threadIdx.x & (copies - 1));
  int openCell = -1;
  std::array<std::int64_t, 4> open{};
  const auto flush = [&] {
    if (openCell >= 0 && copies > 0) {
      std::array<std::uint32_t, 4> before;
      for (int tap = 0; tap < 4; ++tap) {
        before[tap] = atomicAdd(mine + (openCell + tap) * copies, static_cast<std::uint32_t>(open[tap]));
      }
      for (int tap = 0; tap < 4; ++tap) {
        const std::int64_t carried = (open[tap] + before[tap]) >> 32;
        atomicAdd(mine + toUpper + (openCell + tap) * copies, static_cast<std::uint32_t>(carried));
      }
    } else if (openCell >= 0) {
      for (int tap = 0; tap < 4; ++tap) {
        AddAtomically(cells + openCell + tap, open[tap]);
      }
    }
    open = {};
    openCell = -1;
  };
  const auto add = [&](int row, double value) {
    if (bins.Covers(value)) {
      const MattesWindow window = bins.WindowAt(row, value);
      if (window.firstCell != openCell) {
        flush();
        openCell = window.firstCell;
      }
      const std::array<std::int64_t, 4> weights = bins.Weights(window.fraction);
      for (int tap = 0; tap < 4; ++tap) {
        open[tap] += weights[tap];
      }
    }
  };
  const std::int64_t thread = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  for (std::int64_t run = thread; run < count / kRun; run += std::int64_t{gridDim.x} * kThreads) {
    const Run<T> values = reinterpret_cast<const Run<T>*>(moving)[run];
    const Run<std::uint16_t> rows = reinterpret_cast<const Run<std::uint16_t>*>(bins.rows)[run];
#pragma unroll
    for (int item = 0; item < kRun; ++item) {
      add(rows.items[item], values.items[item]);
    }
  }
  if (thread < count % kRun) {
    add(bins.rows[count - 1 - thread], moving[count - 1 - thread]);
  }
  flush();
  __syncthreads();

  for (int cell = threadIdx.x; cell < sharedCells; cell += kThreads) {
    std::int64_t total = 0;
    for (int copy = 0; copy < copies; ++copy) {
      const int word = cell * copies + ((copy + cell) & (copies - 1));
      total += (std::int64_t{shared[toUpper + word]} << 32) + shared[word];
    }
    if (total != 0) {
      AddAtomically(cells + cell, total);
    }
  }
}

template <class T>
void Add(const Cuda& cuda, const MattesBins& bins, const T* moving, std::int64_t count, std::int64_t* cells) {
  const int histogramBytes = bins.bins * bins.bins * static_cast<int>(sizeof(std::int64_t));
  int copies = histogramBytes <= cuda.sharedBytesPerBlock ? 1 : 0;
  while (copies > 0 && copies < kWarpSize &&
         2 * copies * histogramBytes <= std::min(kPreferredSharedBytes, cuda.sharedBytesPerBlock)) {
    copies *= 2;
  }
  ReserveSharedMemory(MattesKernel<T>, cuda.sharedBytesPerBlock);
  const auto blocks = std::min<std::int64_t>(DivideUp(count, kThreads * kRun), 4 * cuda.multiprocessors);
  Launch(cuda, MattesKernel<T>, static_cast<unsigned>(blocks), kThreads, copies * histogramBytes, bins, moving, count,
         copies, cells);
}

}  // namespace

void AddMattesHistogram(const Cuda& cuda, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells) {
  if (moving.isFloat) {
    Add(cuda, bins, static_cast<const float*>(moving.data), count, cells);
  } else {
    Add(cuda, bins, static_cast<const double*>(moving.data), count, cells);
  }
}

}  // namespace cudafilters::metrics
