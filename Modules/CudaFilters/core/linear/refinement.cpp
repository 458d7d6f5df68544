#include "core/linear/refinement.h"

#include "core/base/launch.h"
#include "core/base/stopwatch.h"
#include "core/linear/optimizer.h"
#include "core/linear/pose_scores.h"
#include "core/resampling/volumes.h"

namespace cudafilters {
namespace {

Buffer<Placement> Place(const Executor& executor, const Level& level, const std::vector<Candidate>& candidates) {
  std::vector<Placement> placements;
  placements.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    placements.emplace_back(level.frameToIndex * candidate.pose);
  }
  return {executor, placements};
}

// Interpolation smooths noise most between voxels. So where the probe's voxels all meet the target's at one fraction, a
// local measure gains by setting the two a little apart. Slightly larger voxels along those axes meet every fraction.
std::optional<Volume> ProbeOutOfStep(const Executor& executor, const Level& level, const Affine& pose) {
  constexpr double kFewestBeats = 1;
  constexpr std::int64_t kBeat = 24;
  const Geometry& grid = level.probe.geometry;
  const Mat3 steps = (level.frameToIndex * pose * level.indexToFrame).linear;
  Index3 size = grid.size;
  for (int row = 0; row < 3; ++row) {
    double beats = 0;
    for (int axis = 0; axis < 3; ++axis) {
      beats += std::abs(std::remainder(steps[row][axis], 1.0)) * static_cast<double>(grid.size[axis] - 1);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (beats < kFewestBeats && std::abs(steps[row][axis]) > 0.5 && grid.size[axis] >= kBeat / 3) {
        size[axis] = grid.size[axis] - DivideUp(grid.size[axis], kBeat);
      }
    }
  }
  return size == grid.size ? std::nullopt
                           : std::optional(SharplyWarped(executor, ViewOf(executor, level.probe), grid.Resized(size)));
}

std::unique_ptr<PoseCost> BatchFor(const Executor& executor, const Level& level, const Buffer<Placement>& placements,
                                   Metric metric, const std::optional<Volume>& probe = {}) {
  const Comparison comparison{level.samples.span(), VolumeView(level.target), placements.data(),
                              static_cast<int>(placements.size())};
  const Affine indexToFrame =
      probe ? level.indexToFrame * level.probe.geometry.PhysicalToIndex() * probe->geometry.IndexToPhysical()
            : level.indexToFrame;
  return MeasureFor(metric).ForPoses(executor, {comparison, level.Grid(), probe ? *probe : level.probe, indexToFrame});
}

bool AnyActive(const Buffer<Placement>& placements) {
  const std::vector<Placement> all = placements.ToVector();
  return std::any_of(all.begin(), all.end(), [](const Placement& placement) { return placement.active; });
}

}  // namespace

void Refine(const Executor& executor, const Scene& scene, const Refinement& stage, std::vector<Candidate>& candidates) {
  Stopwatch stopwatch;
  const Level& level = scene.levels[stage.level];
  const auto poses = static_cast<int>(candidates.size());
  std::vector<Optimizer> states;
  states.reserve(poses);
  for (const Candidate& candidate : candidates) {
    states.push_back({candidate.pose, candidate.pose});
  }
  Buffer<Optimizer> optimizers(executor, states);
  Buffer<Placement> placements = Place(executor, level, candidates);
  Buffer<double> costs(executor, candidates.size() * stage.iterations);
  costs.Zero();
  const bool inDetail = MeasureFor(stage.metric).traits().local && stage.level > Scene::kJudgedLevel;
  const std::optional<Volume> probe =
      inDetail ? ProbeOutOfStep(executor, level, candidates.front().pose) : std::nullopt;
  const std::unique_ptr<PoseCost> batch = BatchFor(executor, level, placements, stage.metric, probe);
  const AdvanceOptimizer advance{{stage.model, scene.planar},
                                 level.frameToIndex,
                                 MeasureFor(stage.metric).traits().unrelatedCost,
                                 level.cell,
                                 stage.tolerance * level.cell,
                                 stage.iterations,
                                 inDetail,
                                 batch->matches().data(),
                                 batch->gradients(),
                                 optimizers.data(),
                                 placements.data(),
                                 costs.data()};

  // The loop lives on the executor. The host only looks now and then whether it may stop queuing iterations, and the
  // kernels skip finished poses.
  // A local measure works through every voxel even then, so on a large level a look costs less than a pass.
  const int iterationsPerLook = inDetail ? 2 : 6;
  for (int iteration = 1; iteration <= stage.iterations; ++iteration) {
    executor.ThrowIfCancelled();
    batch->ComputeMatches();
    batch->ComputeGradients();
    ForEachTeam(executor, poses, advance);
    if (iteration % iterationsPerLook == 0 && !AnyActive(placements)) {
      break;
    }
  }

  optimizers.CopyTo(states.data());
  const std::vector<double> history = costs.ToVector();
  const double seconds = stopwatch.Lap();
  for (std::size_t pose = 0; pose < candidates.size(); ++pose) {
    StageRecord record{stage.model, stage.metric, level.cell * scene.unit, level.samples.count(), poses,
                       seconds,     {},           states[pose].converged};
    for (int iteration = 0; iteration < states[pose].iterations; ++iteration) {
      record.costs.push_back(scene.costUnit * history[pose * stage.iterations + iteration]);
    }
    candidates[pose].pose = states[pose].pose;
    candidates[pose].structure = states[pose].match.prominence;
    candidates[pose].stages.push_back(std::move(record));
  }
}

void Score(const Executor& executor, const Level& level, std::vector<Candidate>& candidates) {
  const Buffer<Placement> placements = Place(executor, level, candidates);
  const std::unique_ptr<PoseCost> batch = BatchFor(executor, level, placements, Metric::MutualInformation);
  batch->ComputeMatches();
  const std::vector<Match> matches = batch->matches().ToVector();
  for (std::size_t pose = 0; pose < candidates.size(); ++pose) {
    const Match& match = candidates[pose].match = matches[pose];
    // The Parzen window smooths the columns, which about halves the independent bins on a side.
    candidates[pose].score =
        OverlapScore(match.Information(), match.points, static_cast<double>(level.samples.count()), level.bins / 2);
  }
}

}  // namespace cudafilters
