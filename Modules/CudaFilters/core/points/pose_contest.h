#pragma once

#include "core/points/annealer.h"

namespace cudafilters::matching {

/// Poses further apart than this many probe radii are different answers.
constexpr double kDistinctPoses = 0.1;

struct ContestResult {
  Affine pose;
  double scale = 0;  ///< Where annealing stopped.
  double misfit = 0;
  bool fromStart = true;
  int starts = 0;
  /// The winner's misfit over that of the best different pose, and the distance to it. Both are 0 if there is none.
  double rivalRatio = 0;
  double rivalDistance = 0;
};

/// Anneals `start`, the `others` and, with a `searchEffort` of 1 or more, starts all over the space of poses. It keeps
/// ever fewer of them on ever finer levels.
ContestResult HoldContest(const Problem& problem, const Affine& start, const std::vector<Affine>& others,
                          int searchEffort);

}  // namespace cudafilters::matching
