#pragma once

#include <optional>

#include "core/base/context.h"
#include "core/image/image_view.h"

namespace cudafilters {

/// Each is a cost, lower for a better match: −MI in nats; −(H(F) + H(M)) / H(F, M); −r²; and the mean of (F − M)².
/// `Auto` is mutual information.
enum class Metric { Auto, MutualInformation, NormalizedMutualInformation, Correlation, MeanSquares };
inline std::vector<std::string> NamesOf(Metric /*tag*/) {
  return {"auto", "mi", "nmi", "correlation", "mse"};
}

/// Two images of one dimension. A mask may have any grid; non-zero is inside. NaN and infinite voxels are left out.
struct ImagePair {
  ImageView fixed;
  ImageView moving;
  std::optional<ImageView> fixedMask{};
  std::optional<ImageView> movingMask{};
};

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
