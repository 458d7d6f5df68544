#pragma once

#include "core/points/annealer.h"

namespace cudafilters::matching {

/// One of `count` rotations that cover those of the plane, or of space, evenly.
Mat3 SpreadRotation(int index, int count, int dimension);

/// For each of `rotations`, finds the shift that lays most of the probe on the target: every pair of a probe point and
/// an occupied cell of the target votes for one. Returns the `kept` poses with the most votes.
std::vector<Affine> VoteForPoses(const Problem& problem, int rotations, int kept);

}  // namespace cudafilters::matching
