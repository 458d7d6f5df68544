#pragma once

#include "core/base/names.h"
#include "core/base/portability.h"

namespace cudafilters {

enum class SetMeasure { Count, Dice, Jaccard };
inline std::vector<std::string> NamesOf(SetMeasure /*tag*/) {
  return {"count", "dice", "jaccard"};
}

/// How alike two sets are, from their sizes and the number of elements that they share. Two empty sets score 0.
CUDAFILTERS_HD double Score(SetMeasure measure, double shared, double firstSize, double secondSize) {
  if (measure == SetMeasure::Count || shared == 0) {
    return shared;
  }
  const double both = firstSize + secondSize;
  return measure == SetMeasure::Dice ? 2 * shared / both : shared / (both - shared);
}

}  // namespace cudafilters
