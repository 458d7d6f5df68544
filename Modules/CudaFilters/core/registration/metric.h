#pragma once

#include "core/base/context.h"
#include "core/image/image_pair.h"
#include "core/similarity/metric.h"

namespace cudafilters {

struct MetricSettings {
  Metric metric = Metric::Auto;
  int bins = 32;  ///< From 5 to 100, padding included. They span each image's whole range.
};

struct MetricValue {
  double cost = 0;
  /// The derivative by each entry of the transform's matrix and offset, with the set of valid points held as it is.
  Affine gradient;
  std::int64_t validPoints = 0;
  /// For MI and NMI: the Parzen joint histogram, a row for each fixed bin. It sums to `validPoints`.
  std::vector<double> jointHistogram;
  Backend backend = Backend::Host;
};

/// Compares every fixed voxel with the moving image, linearly interpolated where `transform` takes it. Throws
/// `InputError` if no point is valid.
MetricValue EvaluateMetric(const ImagePair& images, const Affine& transform, const MetricSettings& settings = {},
                           const Context& context = {});

}  // namespace cudafilters
