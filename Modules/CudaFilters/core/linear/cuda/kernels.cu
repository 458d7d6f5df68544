#include "core/base/cuda/launch.cuh"
#include "core/linear/optimizer.h"
#include "core/linear/pose_scores.h"

namespace cudafilters {
namespace {

constexpr int kWarps = 8;

// A warp scores one pose.
__global__ void __launch_bounds__(kWarps* kWarpSize)
    ScoreKernel(const Comparison comparison, const PoseScorer scorer, float* scores) {
  __shared__ int histograms[kWarps][PoseScorer::kCells + 1];
  const WarpTeam team{static_cast<int>(threadIdx.x)};
  const int pose = blockIdx.x * kWarps + threadIdx.y;
  if (pose >= comparison.poses) {
    return;
  }
  int* const counts = histograms[threadIdx.y];
  for (int cell = team.rank; cell <= PoseScorer::kCells; cell += team.size) {
    counts[cell] = 0;
  }
  team.Sync();
  const Placement placement = comparison.placements[pose];
  const SampleSpan& samples = comparison.samples;
  for (int i = team.rank; i < samples.count; i += team.size) {
    const float other = placement.Interpolate(comparison.volume, samples.x[i], samples.y[i], samples.z[i]).value;
    atomicAdd(counts + scorer.CellOf(samples.value[i], other), 1);
  }
  team.Sync();
  const float score = PoseScorer::Score(team, counts, samples.count);
  if (team.rank == 0) {
    scores[pose] = score;
  }
}

}  // namespace

void ScorePoses(const Cuda& cuda, const Comparison& comparison, const PoseScorer& scorer, float* scores) {
  const auto blocks = static_cast<unsigned>(DivideUp(comparison.poses, kWarps));
  Launch(cuda, ScoreKernel, blocks, dim3(kWarpSize, kWarps), 0, comparison, scorer, scores);
}

template void ForEach(const Cuda&, std::int64_t, const PlaceFamily&);
template void ForEachTeam(const Cuda&, std::int64_t, const AdvanceOptimizer&);

}  // namespace cudafilters
