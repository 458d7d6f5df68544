#pragma once

#include "core/itk_v4/force_loops.h"
#include "core/itk_v4/neighborhood_loops.h"
#include "core/metrics/image_metric.h"

// From the images' values at the points to each metric's value, and to the factors of its forces.

namespace cudafilters::metrics {

struct Pairs {
  Points points;
  Values fixed;
  Values moving;
};

struct Measure {
  MetricResult result;
  Factors factors;
  double scale = 0;        ///< The constant that `factors` leave out.
  bool isMean = false;     ///< Whether that includes a division by the count which a displacement field goes without.
  Buffer<double> table{};  ///< What `factors` point to, if it is the measure's to keep.
};

/// What ITK takes as negligible.
inline double EpsilonOf(const ImageMetricSettings& settings) {
  return settings.computesInFloat ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

/// Sets `rows` to each point's fixed bin.
void FindMattesRows(const Executor& executor, const Pairs& pairs, const ImageMetricSettings& settings,
                    Buffer<std::uint16_t>& rows);
Measure MeasureMattes(const Executor& executor, const Pairs& pairs, const ImageMetricSettings& settings,
                      const Buffer<std::uint16_t>& rows, bool withFactors);

Measure MeasureMeanSquares(const Executor& executor, const Pairs& pairs);
Measure MeasureCorrelation(const Executor& executor, const Pairs& pairs, double epsilon);

/// `centres` are all voxels of `grid`, or listed points that lie at voxels. `factors` receives one for each.
Measure MeasureNeighborhoods(const Executor& executor, const Pairs& centres, const Windows& windows, const Grid& grid,
                             Buffer<double>& factors);

}  // namespace cudafilters::metrics
