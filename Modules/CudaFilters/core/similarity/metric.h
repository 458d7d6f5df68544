#pragma once

#include "core/base/names.h"

namespace cudafilters {

/// Each names a `SimilarityMeasure`, whose header gives its formula. `Auto` leaves the choice to the plan.
enum class Metric {
  Auto,
  MutualInformation,
  NormalizedMutualInformation,
  LocalCorrelation,
  GradientFields,
  Correlation,
  MeanSquares,
  SelfSimilarity
};
std::vector<std::string> NamesOf(Metric tag);

}  // namespace cudafilters
