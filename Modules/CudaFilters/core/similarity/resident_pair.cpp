#include "core/similarity/resident_pair.h"

namespace cudafilters {

std::pair<IntensityMap, IntensityMap> IntensityMaps(const ResidentPair& pair, Intensities kind) {
  const std::vector<double> fixed = pair.fixed.SortedSample();
  const std::vector<double> moving = pair.moving.SortedSample();
  const IntensityRange fixedRange = RobustRange(fixed, pair.fixed.statistics().Range());
  const IntensityRange movingRange = RobustRange(moving, pair.moving.statistics().Range());
  if (kind == Intensities::Equalized) {
    return {EqualizingMap(fixed, fixedRange), EqualizingMap(moving, movingRange)};
  }
  if (kind == Intensities::OwnRange) {
    return {{fixedRange}, {movingRange}};
  }
  return {{Union(fixedRange, movingRange)}, {Union(fixedRange, movingRange)}};
}

}  // namespace cudafilters
