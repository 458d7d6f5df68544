#pragma once

#include <optional>

#include "core/base/context.h"
#include "core/image/image_view.h"

namespace cudafilters {

/// Each is a cost, lower for a better match: −MI in nats; −(H(F) + H(M)) / H(F, M); minus the mean of r² in a wide
/// window about each voxel; the same in a narrow one, where it compares the directions of the gradients; −r²; and the
/// mean of (F − M)². For a linear transform `Auto` is mutual information.
enum class Metric {
  Auto,
  MutualInformation,
  NormalizedMutualInformation,
  LocalCorrelation,
  GradientFields,
  Correlation,
  MeanSquares
};
inline std::vector<std::string> NamesOf(Metric /*tag*/) {
  return {"auto", "mi", "nmi", "lncc", "ngf", "correlation", "mse"};
}

/// A further pair of images, each in the physical space of its counterpart in the main pair, and under its mask.
struct Channel {
  ImageView fixed;
  ImageView moving;
  double weight = 1;  ///< The main pair has 1.
};

/// Two images of one dimension. A mask may have any grid; non-zero is inside. NaN and infinite voxels are left out.
struct ImagePair {
  ImageView fixed;
  ImageView moving;
  std::optional<ImageView> fixedMask{};
  std::optional<ImageView> movingMask{};
  std::vector<Channel> channels{};  ///< For the stage that deforms. The linear ones use only the main pair.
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
