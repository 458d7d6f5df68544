#pragma once

#include "core/base/names.h"

namespace cudafilters {

/// Each is a cost, lower for a better match: −MI in nats; −(H(F) + H(M)) / H(F, M); minus the mean of r² in a wide
/// window about each voxel; the same in a narrow one, where it compares the directions of the gradients; −r²; and the
/// mean of (F − M)². For a linear transform `Auto` is mutual information.
enum class Metric {
  Auto,
  MutualInformation,
  NormalizedMutualInformation,
  LocalCorrelation,
  GradientFields,
  Correlation,
  MeanSquares
};
std::vector<std::string> NamesOf(Metric tag);

}  // namespace cudafilters
