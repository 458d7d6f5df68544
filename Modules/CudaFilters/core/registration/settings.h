#pragma once

#include <optional>

#include "core/base/affine.h"
#include "core/pose/model.h"
#include "core/resampling/transform_chain.h"
#include "core/similarity/metric.h"

namespace cudafilters {

constexpr double kLeastSmoothness = 0.5;
constexpr double kMostSmoothness = 16;

/// What comes before a deformation. With `None` it starts from the initial transform as that is.
enum class LinearStage { None, Rigid, Similarity, Affine };
inline std::vector<std::string> NamesOf(LinearStage /*tag*/) {
  return {"none", "rigid", "similarity", "affine"};
}

struct RegistrationSettings {
  TransformModel transform = TransformModel::Rigid;
  Metric metric = Metric::Auto;
  /// Where to start, fixed to moving. The identity is the pose in the headers. The result is this map combined with
  /// one of the model, so it keeps any scale or shear that the model cannot change.
  Affine initial{};
  /// Whether a clearly better pose, found anywhere, replaces the start. The search runs either way, for the verdict.
  bool search = true;
  /// The most iterations on each of the fine levels. With 0 the start is kept as it is, and only judged. The
  /// stage that deforms scales its own numbers by this one.
  int iterations = 100;
  std::optional<double> fill{};  ///< For warped voxels outside the moving image. By default air for a CT, and else 0.
  /// From 0.5 to 16. It multiplies the size of the finest detail that a deformation can have.
  double smoothness = 1;
  LinearStage linear = LinearStage::Affine;
  /// A start that is not linear, in place of `initial`. A deformation goes on from it. With 0 iterations it is only
  /// judged, whatever `transform` says.
  std::optional<TransformChain> initialWarp{};
  bool errorMap = false;  ///< Whether to bound the result's error, which takes a second, deformable registration.
};

/// Sets `initial` or `initialWarp`, whichever can hold `start`.
void StartFrom(const TransformChain& start, RegistrationSettings& settings);

/// Calls `visit(name, setting, help)` for each setting that is a word or a number, which leaves out the start. The
/// command's options, Python's arguments and the report follow from this list.
template <class Settings, class Visit>
void VisitSettings(Settings& settings, const Visit& visit) {
  visit("transform", settings.transform, "The kind of motion to find");
  visit("linear", settings.linear, "What to find before a deformation; rigid suits one subject");
  visit("metric", settings.metric, "The measure of a match; auto chooses for each stage");
  visit("iterations", settings.iterations, "The most on each fine level; 0 only judges the start");
  visit("smoothness", settings.smoothness, "Of a deformation, 0.5 to 16; twice as much halves the detail");
  visit("fill", settings.fill, "The value of warped voxels outside MOVING; by default air for a CT, else 0");
}

/// Throws `InputError` for a setting that is out of range, or that the transform has no use for.
void Validate(const RegistrationSettings& settings);

}  // namespace cudafilters
