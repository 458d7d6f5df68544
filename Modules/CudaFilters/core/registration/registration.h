#pragma once

#include <optional>

#include "core/registration/metric.h"

namespace cudafilters {

/// Each model includes those before it.
enum class TransformModel { Translation, Rigid, Similarity, Affine };
inline std::vector<std::string> NamesOf(TransformModel /*tag*/) {
  return {"translation", "rigid", "similarity", "affine"};
}

struct RegistrationSettings {
  TransformModel transform = TransformModel::Rigid;
  Metric metric = Metric::Auto;
  /// Where to start, fixed to moving. The identity is the pose in the headers. The result is this map combined with
  /// one of the model, so it keeps any scale or shear that the model cannot change.
  Affine initial;
  /// Whether a clearly better pose, found anywhere, replaces the start. The search runs either way, for the verdict.
  bool search = true;
  /// The most iterations on each of the fine levels. With 0 the start is kept as it is, and only judged.
  int iterations = 100;
  double fill = 0;  ///< For warped voxels that fall outside the moving image.
};

/// One run of the optimiser.
struct StageRecord {
  TransformModel transform = TransformModel::Rigid;
  double cell = 0;  ///< The voxel size of the pyramid level, in physical units.
  std::int64_t samples = 0;
  int candidates = 0;  ///< Poses that were refined side by side.
  double seconds = 0;
  std::vector<double> costs;  ///< The chosen pose's cost at each iteration.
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
};

struct RegistrationResult {
  Affine transform;  ///< Fixed points to moving points.
  Vec3 centre;       ///< The centre of the fixed image, about which the report states the motion.
  Verdict verdict;
  bool keptStart = true;  ///< False if the result comes from a pose that the search found.

  RegistrationSettings settings;  ///< As used: the metric is never `Auto`.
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
