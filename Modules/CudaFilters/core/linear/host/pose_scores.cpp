#include "core/linear/pose_scores.h"

#include "core/base/launch.h"
#include "core/histogram/host/sample_block.h"

namespace cudafilters {
namespace {

CUDAFILTERS_SIMD void CountBlock(const SampleSpan samples, const VolumeView volume, const Placement placement,
                                 const PoseScorer scorer, int* counts) {
  const int count = static_cast<int>(samples.count);
  Block<int> cells;
  for (int i = 0; i < count; ++i) {
    cells[i] =
        scorer.CellOf(samples.value[i], placement.Interpolate(volume, samples.x[i], samples.y[i], samples.z[i]).value);
  }
  for (int i = 0; i < count; ++i) {
    ++counts[cells[i]];
  }
}

}  // namespace

void ScorePoses(const Host& host, const Comparison& comparison, const PoseScorer& scorer, float* scores) {
  ForEach(host, comparison.poses, [&](std::int64_t pose) {
    std::array<int, PoseScorer::kCells + 1> counts{};
    for (std::int64_t first = 0; first < comparison.samples.count; first += kBlockSamples) {
      CountBlock(Slice(comparison.samples, first, kBlockSamples), comparison.volume, comparison.placements[pose],
                 scorer, counts.data());
    }
    scores[pose] = PoseScorer::Score(SoloTeam{}, counts.data(), comparison.samples.count);
  });
}

}  // namespace cudafilters
