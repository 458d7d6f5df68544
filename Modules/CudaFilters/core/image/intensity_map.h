#pragma once

#include <algorithm>
#include <vector>

namespace cudafilters {

struct IntensityRange {
  double low = 0;
  double high = 1;

  double Width() const { return high - low; }
};

inline IntensityRange Union(const IntensityRange& a, const IntensityRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// A rising, piecewise linear map of a range onto 0 to 1. Values beyond the range are clamped.
struct IntensityMap {
  IntensityRange range;
  std::vector<float> knots{0, 1};  ///< The map's values at even steps through the range.
};

/// The range of a sorted sample without its outliers. `full` is the range of the whole image, which stands in where the
/// sample shows too little.
IntensityRange RobustRange(const std::vector<double>& sorted, const IntensityRange& full);

/// A map that gives crowded intensities more room. Mutual information does not change under such a map, but its bins
/// then resolve soft tissue in a CT or the body in a PET, which a linear map squeezes into one or two.
IntensityMap EqualizingMap(const std::vector<double>& sorted, const IntensityRange& range);

/// For Hounsfield units: a lung window, a soft-tissue window and a bone window, end to end. A linear map leaves soft
/// tissue so little contrast that a local measure takes it for noise.
IntensityMap CtWindows();

}  // namespace cudafilters
