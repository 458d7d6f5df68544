#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/image/intensity_map.h"
#include "core/resampling/transform_chain.h"

// ITK's v4 image metrics. A point of the virtual domain goes through the fixed and the moving transform, and is valid
// if it then lies in both masks and both images, and both interpolated values are finite. The *force* at a valid point
// is minus the derivative of the metric by the point's position in the moving image.

namespace cudafilters {

constexpr std::int64_t kMostMetricVoxels = std::numeric_limits<std::int32_t>::max();
constexpr int kMostMattesBins = 1024;

/// Pixels that an `ImageMetric` uploads once, and keeps for as long as its calls name the same memory and version.
struct MetricImage {
  ImageView view;
  std::uint64_t version = 0;              ///< Change it with the pixels or the geometry. With 0, nothing is kept.
  std::optional<Mat3> physicalToIndex{};  ///< ITK's own inverse, whose last bits decide points on a rim.
};

struct MetricMask {
  MetricImage image;           ///< Read at the nearest voxel.
  Affine toImage{};            ///< From physical space to the mask's own.
  std::optional<int> value{};  ///< The value that is inside. Without one, any but 0 is.
};

struct MetricInputs {
  MetricImage fixed;  ///< Scalar float or double, like `moving`.
  MetricImage moving;
  std::optional<MetricMask> fixedMask{};
  std::optional<MetricMask> movingMask{};
  Geometry domain{};  ///< The virtual domain. Without `samples`, its voxel centres are the points.
  std::optional<Mat3> domainPhysicalToIndex{};
  std::optional<MetricImage> samples{};  ///< One row of points, each a float or double component for each axis.
  TransformChain fixedTransform{};
  TransformChain movingTransform{};
};

/// The spans of Mattes' histogram. A point whose moving value is outside its span is not valid.
struct MattesRanges {
  IntensityRange fixed;
  IntensityRange moving;
};

struct ImageMetricSettings {
  enum class Kind { Mattes, MeanSquares, Correlation, NeighborhoodCorrelation };

  Kind kind = Kind::MeanSquares;
  bool gradientFilter = true;  ///< Interpolates a Gaussian's gradient, and otherwise takes central differences.
  int bins = 50;               ///< With `ranges`, for Mattes.
  MattesRanges ranges{};
  Index3 radius{2, 2, 2};        ///< Of the neighbourhood, in virtual voxels.
  bool computesInFloat = false;  ///< Takes as negligible what ITK does when it computes in float.
};

/// The form in which the forces are wanted.
struct MetricDerivative {
  enum class Form {
    None,
    Moments,  ///< Two sums in the result, from which any linear transform's derivative follows.
    Spline,   ///< In `values`, for each coefficient of the moving transform's first step, with all x components first.
    Forces    ///< In `values`, for each point, with its components side by side.
  };

  Form form = Form::None;
  Mat3 pullBack{};           ///< Multiplies each force.
  bool averaged = true;      ///< Off, mean squares and neighbourhood correlation do not divide forces by the count.
  double* values = nullptr;  ///< Host memory, like `points`.
  double* points = nullptr;  ///< Optional with `Forces`: the virtual point at which each force acts.
};

struct MetricResult {
  std::int64_t validPoints = 0;  ///< With none, the value and the forces are 0.
  double value = 0;
  Vec3 force;                      ///< The sum of the forces.
  Mat3 moment = 0 * Mat3{};        ///< The sum of force · (virtual point - the domain's centre)ᵀ.
  std::vector<double> jointPdf{};  ///< Mattes only: a row for each fixed bin.
};

/// Keeps images, their gradients and the fixed image's values on a back end between evaluations. Use it from one
/// thread at a time.
class ImageMetric {
 public:
  explicit ImageMetric(const Context& context = {});
  ~ImageMetric();
  ImageMetric(const ImageMetric&) = delete;
  ImageMetric& operator=(const ImageMetric&) = delete;

  /// Drops what it has kept, so that the next call reads the pixels again whatever their versions.
  void Forget();

  /// The extremes of the finite voxels within the masks. With samples, the fixed range is that of their nearest voxels,
  /// whatever the mask. Throws `InputError` if either has no width.
  MattesRanges MeasureRanges(const MetricInputs& inputs);

  MetricResult Evaluate(const MetricInputs& inputs, const ImageMetricSettings& settings,
                        const MetricDerivative& derivative = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudafilters
