#pragma once

#include <cstring>

#include "core/base/quasi_random.h"
#include "core/image/image_view.h"

namespace cudafilters::averaging {

/// Sums the finite values on each side of a threshold, and a hash of every value with its place.
struct SurveyVoxel {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      for (int side = 0; side < 2; ++side) {
        sums[side] += other.sums[side];
        counts[side] += other.counts[side];
      }
      hash += other.hash;
    }

    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    std::uint64_t hash = 0;
  };

  Pixels pixels;
  Index3 strides;
  double threshold;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    if (const double value = pixels.Load(voxel); std::isfinite(value)) {
      const double above = value > threshold ? 1 : 0;
      std::uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof bits);
      result.Merge(
          {{(1 - above) * value, above * value}, {1 - above, above}, Hash(bits ^ Hash(Offset(voxel, strides)))});
    }
  }
};

/// Adds the finite values, and counts them if there are `counts`.
struct AddScaled {
  const float* values;
  float gain;
  float* sums;
  float* counts;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    if (std::isfinite(values[i])) {
      sums[i] += gain * values[i];
      if (counts != nullptr) {
        counts[i] += 1;
      }
    }
  }
};

struct DivideSums {
  const float* sums;
  const float* counts;
  float fill;
  float* means;

  CUDAFILTERS_HD void operator()(std::int64_t i) const { means[i] = counts[i] > 0 ? sums[i] / counts[i] : fill; }
};

}  // namespace cudafilters::averaging
