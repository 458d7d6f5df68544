#include "core/linear/peak.h"

#include "core/pose/pose_space.h"

namespace cudafilters {
namespace {

// No motion, and then one both ways along each translation and rotation that the model has.
std::vector<Affine> Nudges(const Scene& scene, TransformModel model) {
  constexpr double kCoarsestCells = 0.5;
  constexpr double kTrial = 1e-3;
  const PoseSpace space{std::min(model, TransformModel::Rigid), scene.planar};
  std::vector<Affine> nudges{{}};
  for (const int entry : {1, 2, 6, 3, 7, 11}) {
    Motion motion{};
    motion[entry] = kTrial;
    const double distance = scene.Distance(space.Move({}, motion), {});
    if (distance > 1e-9) {
      for (const double sign : {-1.0, 1.0}) {
        motion[entry] = sign * std::min(kTrial * kCoarsestCells * scene.levels.front().cell / distance, 0.5);
        nudges.push_back(space.Move({}, motion));
      }
    }
  }
  return nudges;
}

}  // namespace

void MeasurePeaks(const Executor& executor, const Scene& scene, const Level& level, TransformModel model,
                  std::vector<Candidate>& candidates) {
  const std::vector<Affine> nudges = Nudges(scene, model);
  std::vector<Candidate> nudged;
  for (const Candidate& candidate : candidates) {
    for (const Affine& nudge : nudges) {
      nudged.push_back({candidate.pose * nudge});
    }
  }
  Score(executor, level, nudged);
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    const Candidate& centre = nudged[index * nudges.size()];
    const double information = std::max(centre.match.Information(), 1e-9);
    double leastDrop = 1;
    double totalDrop = 0;
    int drops = 0;
    for (std::size_t nudge = 1; nudge < nudges.size(); ++nudge) {
      // A nudge that lifts a thin image off the other says nothing.
      if (const Match& match = nudged[index * nudges.size() + nudge].match; match.points >= 0.5 * centre.match.points) {
        const double drop = 1 - match.Information() / information;
        leastDrop = std::min(leastDrop, drop);
        totalDrop += drop;
        ++drops;
      }
    }
    Candidate& candidate = candidates[index];
    candidate.match = centre.match;
    candidate.leastDrop = leastDrop;
    candidate.meanDrop = totalDrop / std::max(drops, 1);
    candidate.score = centre.score * std::sqrt(std::max(candidate.meanDrop, 0.0));
  }
}

}  // namespace cudafilters
