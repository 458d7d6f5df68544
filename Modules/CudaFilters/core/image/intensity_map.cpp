#include "core/image/intensity_map.h"

#include <numeric>

namespace cudafilters {

IntensityRange RobustRange(const std::vector<double>& sorted, const IntensityRange& full) {
  constexpr double kTail = 0.002;
  constexpr double kWidestGap = 3;
  constexpr std::ptrdiff_t kFewestTrusted = 16;
  if (sorted.empty()) {
    return full;
  }
  // The tails are shares of the voxels that differ from the median, so that a small object on a flat background is
  // not taken for outliers.
  const auto flat = std::equal_range(sorted.begin(), sorted.end(), sorted[sorted.size() / 2]);
  const std::ptrdiff_t others = static_cast<std::ptrdiff_t>(sorted.size()) - (flat.second - flat.first);
  if (others < kFewestTrusted) {
    return full;
  }
  const auto tail = static_cast<std::size_t>(kTail * static_cast<double>(others)) + 1;
  const IntensityRange range{sorted[tail], sorted[sorted.size() - 1 - tail]};
  // A constant such as -9999 may stand for the background. It keeps its side, but may not crowd out all other values.
  const auto first = std::upper_bound(sorted.begin(), sorted.end(), range.low);
  const auto end = std::lower_bound(first, sorted.end(), range.high);
  if (end - first < kFewestTrusted || *first == end[-1]) {
    return range;
  }
  const double gap = kWidestGap * (end[-1] - *first);
  return {std::max(range.low, *first - gap), std::min(range.high, end[-1] + gap)};
}

IntensityMap EqualizingMap(const std::vector<double>& sorted, const IntensityRange& range) {
  constexpr int kIntervals = 64;
  // In units of the mean count. The cap keeps a background from taking over, and the floor keeps rare values apart.
  constexpr double kCap = 6;
  constexpr double kFloor = 0.5;
  std::vector<double> slopes(kIntervals);
  for (const double value : sorted) {
    const double position = std::clamp((value - range.low) / range.Width() * kIntervals, 0.0, kIntervals - 1.0);
    slopes[static_cast<std::size_t>(position)] += kIntervals / static_cast<double>(sorted.size());
  }
  for (double& slope : slopes) {
    slope = kFloor + std::min(slope, kCap);
  }
  std::partial_sum(slopes.begin(), slopes.end(), slopes.begin());
  IntensityMap map{range, {0}};
  for (const double sum : slopes) {
    map.knots.push_back(static_cast<float>(sum / slopes.back()));
  }
  return map;
}

IntensityMap CtWindows() {
  // Steps of 200: the lung ends at -200, and soft tissue at 200. The first is low, for it holds mostly noise.
  return {{-1000, 1200}, {0, 0.03F, 0.1F, 0.2F, 0.32F, 0.54F, 0.76F, 0.82F, 0.86F, 0.89F, 0.91F, 0.92F}};
}

}  // namespace cudafilters
