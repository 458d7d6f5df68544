#pragma once

#include "core/linear/scene.h"
#include "core/report/records.h"

namespace cudafilters {

struct Candidate {
  Affine pose;
  bool fromStart = false;  ///< It descends from the initial transform.
  Match match{};           ///< Mutual information where it was last scored.
  double score = 0;        ///< Higher is better. It compares only with scores from the same function and level.
  double meanDrop = 0;     ///< The share of the mutual information that a nudge loses, on average.
  double leastDrop = 0;
  std::vector<StageRecord> stages{};
};

/// One run of the optimiser.
struct Refinement {
  std::size_t level;
  TransformModel model;
  Metric metric;
  int iterations;
  double tolerance;  ///< The step at which a pose has converged, in voxels of the level.
};

/// Optimises all candidates side by side, and adds a record of the stage to each. A local metric takes one candidate.
void Refine(const Executor& executor, const Scene& scene, const Refinement& stage, std::vector<Candidate>& candidates);

/// Sets each candidate's `match` and `score` on one level.
void Score(const Executor& executor, const Level& level, std::vector<Candidate>& candidates);

}  // namespace cudafilters
