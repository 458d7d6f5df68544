#include "core/itk_v4/mattes.h"

#include <mutex>

#include "core/base/host/parallel_for.h"

namespace cudafilters::metrics {
namespace {

CUDAFILTERS_SIMD void AddRange(const MattesBins bins, const Values moving, std::int64_t begin, std::int64_t end,
                               std::int64_t* cells) {
  for (std::int64_t i = begin; i < end; ++i) {
    if (const double value = moving.Load(i); bins.Covers(value)) {
      const MattesWindow window = bins.WindowAt(bins.rows[i], value);
      const std::array<std::int64_t, 4> weights = bins.Weights(window.fraction);
      for (int tap = 0; tap < 4; ++tap) {
        cells[window.firstCell + tap] += weights[tap];
      }
    }
  }
}

}  // namespace

void AddMattesHistogram(const Host& host, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells) {
  const int cellCount = bins.bins * bins.bins;
  const std::int64_t perTask = std::max(32768, 4 * cellCount);
  std::mutex mutex;
  ParallelFor(host, DivideUp(count, perTask), [&](std::int64_t task) {
    std::vector<std::int64_t> own(cellCount);
    AddRange(bins, moving, task * perTask, std::min(count, (task + 1) * perTask), own.data());
    const std::lock_guard lock(mutex);
    for (int cell = 0; cell < cellCount; ++cell) {
      cells[cell] += own[cell];
    }
  });
}

}  // namespace cudafilters::metrics
