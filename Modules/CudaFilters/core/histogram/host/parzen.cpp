#include "core/histogram/parzen.h"

#include <mutex>
#include <vector>

#include "core/base/host/parallel_for.h"
#include "core/histogram/host/sample_block.h"

namespace cudafilters {
namespace {

// Neighbouring samples add to different copies of the histogram, so that on a flat image each addition does not wait
// for the one before.
constexpr int kParzenCopies = 2;
constexpr std::int64_t kTaskSamples = std::int64_t{kParzenCopies} * kSamplesPerCounter;

CUDAFILTERS_SIMD void AddBlock(const SampleSpan samples, const VolumeView volume, const Placement placement,
                               const ParzenGrid grid, std::uint32_t* copies) {
  const int count = static_cast<int>(samples.count);
  const int cells = grid.Cells();
  Block<int> firstCells;
  Block<std::array<std::uint32_t, 4>> weights;
  for (int i = 0; i < count; ++i) {
    const float value = placement.Interpolate(volume, samples.x[i], samples.y[i], samples.z[i]).value;
    const ParzenWindow window = grid.WindowAt(samples.value[i], value);
    const std::array<std::uint32_t, 4> spread = window.Weights();
    firstCells[i] = window.firstCell + i % kParzenCopies * cells;
    for (int tap = 0; tap < 4; ++tap) {
      weights[i][tap] = std::isnan(value) ? 0 : spread[tap];
    }
  }
  for (int i = 0; i < count; ++i) {
    std::uint32_t* window = copies + firstCells[i];
    for (int tap = 0; tap < 4; ++tap) {
      window[tap] += weights[i][tap];
    }
  }
}

}  // namespace

void AddParzenHistograms(const Host& host, const Comparison& comparison, const ParzenGrid& grid,
                         std::uint64_t* counts) {
  const std::int64_t tasksPerPose = DivideUp(comparison.samples.count, kTaskSamples);
  const std::int64_t cells = grid.Cells();
  std::mutex mutex;
  ParallelFor(host, tasksPerPose * comparison.poses, [&](std::int64_t task) {
    const std::int64_t pose = task / tasksPerPose;
    if (!comparison.placements[pose].active) {
      return;
    }
    const SampleSpan samples = Slice(comparison.samples, task % tasksPerPose * kTaskSamples, kTaskSamples);
    std::vector<std::uint32_t> copies(kParzenCopies * cells);
    for (std::int64_t first = 0; first < samples.count; first += kBlockSamples) {
      AddBlock(Slice(samples, first, kBlockSamples), comparison.volume, comparison.placements[pose], grid,
               copies.data());
    }
    const std::lock_guard lock(mutex);
    for (int copy = 0; copy < kParzenCopies; ++copy) {
      for (std::int64_t cell = 0; cell < cells; ++cell) {
        counts[pose * cells + cell] += copies[copy * cells + cell];
      }
    }
  });
}

}  // namespace cudafilters
