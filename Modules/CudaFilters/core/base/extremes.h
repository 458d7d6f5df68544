#pragma once

#include <limits>

#include "core/base/portability.h"

namespace cudafilters {

/// The least and the greatest of some values, as the result of a reduction. NaN changes neither.
struct Extremes {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  CUDAFILTERS_HD void Merge(const Extremes& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }
};

}  // namespace cudafilters
