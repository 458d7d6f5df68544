#pragma once

#include <optional>

#include "core/registration/metric.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// Each linear model includes those before it. The last two find an affine map first, and then deform: by a cubic
/// B-spline, or by a displacement field that does not fold.
enum class TransformModel { Translation, Rigid, Similarity, Affine, BSpline, Deformable };
inline std::vector<std::string> NamesOf(TransformModel /*tag*/) {
  return {"translation", "rigid", "similarity", "affine", "bspline", "deformable"};
}

inline bool Deforms(TransformModel model) {
  return model > TransformModel::Affine;
}

struct RegistrationSettings {
  TransformModel transform = TransformModel::Rigid;
  Metric metric = Metric::Auto;
  /// Where to start, fixed to moving. The identity is the pose in the headers. The result is this map combined with
  /// one of the model, so it keeps any scale or shear that the model cannot change.
  Affine initial;
  /// Whether a clearly better pose, found anywhere, replaces the start. The search runs either way, for the verdict.
  bool search = true;
  /// The most iterations on each of the fine levels. With 0 the start is kept as it is, and only judged. The
  /// stage that deforms scales its own numbers by this one.
  int iterations = 100;
  std::optional<double> fill{};  ///< For warped voxels outside the moving image. By default air for a CT, and else 0.
  /// From 0.5 to 16. It multiplies the size of the finest detail that a deformation can have.
  double smoothness = 1;
};

/// One run of the optimiser.
struct StageRecord {
  TransformModel transform = TransformModel::Rigid;
  Metric metric = Metric::Auto;
  double cell = 0;  ///< The voxel size of the pyramid level, in physical units.
  std::int64_t samples = 0;
  int candidates = 0;  ///< Poses that were refined side by side.
  double seconds = 0;
  std::vector<double> costs;  ///< The chosen pose's cost at each iteration, or at every tenth of a deformation.
  bool converged = false;
};

/// What the verdict rests on. Documentation/verdict.md defines each figure and gives its limit.
struct Evidence {
  double overlap = 0;
  double sharedInformation = 0;
  double meanDrop = 0;
  double leastDrop = 0;
  double rivalRatio = 0;
  double rivalDistance = 0;
  double distortion = 1;
};

struct Verdict {
  std::vector<std::string> doubts;  ///< A clause for each reason to distrust the alignment.
  Evidence evidence;

  bool Doubtful() const { return !doubts.empty(); }
};

struct InputSummary {
  std::string name;
  std::optional<std::string> maskName;
  Geometry geometry;
  std::int64_t usableVoxels = 0;
  std::int64_t nonFiniteVoxels = 0;  ///< Inside the mask, and left out.
  std::vector<std::string> notes;
};

struct ChannelSummary {
  Metric metric;
  double weight;
  std::optional<double> likeness;  ///< Of the two contrasts, from -1 to 1, if the choice of metric rested on it.
};

/// How a deformation was found, and how well it behaves. Lengths are physical, and "tissue" is the fixed image where it
/// is brighter than its mean.
struct DeformationSummary {
  std::vector<ChannelSummary> channels;  ///< The main pair first.
  Geometry grid;                         ///< Of the field, or of the B-spline's control points.
  Geometry inverseGrid;
  double meanDisplacement = 0;  ///< In tissue, beyond the affine map.
  double largestDisplacement = 0;
  /// Determinants by central differences, without the affine map's. The range and the share cover the whole field.
  double leastJacobian = 1;
  double largestJacobian = 1;
  double logJacobianSpread = 0;  ///< The standard deviation in tissue.
  double foldedShare = 0;
  /// How far from its start a point of tissue ends, after the transform and then the inverse.
  double meanInverseError = 0;
  double largestInverseError = 0;
  double meanInverseErrorInVoxels = 0;  ///< Of the fixed image.
};

struct RegistrationResult {
  TransformChain chain;    ///< Fixed points to moving points: the deformation if there is one, and then `transform`.
  TransformChain inverse;  ///< Moving points to fixed points.
  Affine transform;        ///< The linear part of `chain`.
  std::optional<DeformationSummary> deformation;
  Vec3 centre;  ///< The centre of the fixed image, about which the report states the motion.
  Verdict verdict;
  bool keptStart = true;  ///< False if the result comes from a pose that the search found.

  RegistrationSettings settings;  ///< As used: the metric is the last stage's, and never `Auto`, and the fill is set.
  InputSummary fixed;
  InputSummary moving;
  Backend backend = Backend::Host;
  std::string device;
  std::vector<StageRecord> stages;
  std::vector<std::pair<std::string, double>> seconds;  ///< Wall time of each phase, in order.
};

/// Aligns the moving image to the fixed one. If `warped` is given, the moving image is resampled into it, linearly, on
/// that view's grid. The same input gives the same bits on the same back end and machine.
RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings = {},
                            const std::optional<MutableImageView>& warped = {}, const Context& context = {});

}  // namespace cudafilters
