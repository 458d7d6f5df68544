#include "core/registration/resident_pair.h"

#include "core/registration/metric_batch.h"

namespace cudafilters {

std::pair<IntensityMap, IntensityMap> IntensityMaps(const ResidentPair& pair, Metric metric) {
  const std::vector<double> fixed = pair.fixed.SortedSample();
  const std::vector<double> moving = pair.moving.SortedSample();
  const IntensityRange fixedRange = RobustRange(fixed, pair.fixed.statistics().Range());
  const IntensityRange movingRange = RobustRange(moving, pair.moving.statistics().Range());
  if (UsesHistogram(metric)) {
    return {EqualizingMap(fixed, fixedRange), EqualizingMap(moving, movingRange)};
  }
  if (metric != Metric::MeanSquares) {
    return {{fixedRange}, {movingRange}};
  }
  return {{Union(fixedRange, movingRange)}, {Union(fixedRange, movingRange)}};
}

}  // namespace cudafilters
