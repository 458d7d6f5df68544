#pragma once

#include <optional>

#include "core/image/blank.h"
#include "core/registration/metric.h"
#include "core/registration/settings.h"
#include "core/report/phases.h"
#include "core/report/records.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

struct InputSummary {
  std::string name;
  std::optional<std::string> maskName;
  Geometry geometry;
  std::int64_t usableVoxels = 0;
  std::int64_t nonFiniteVoxels = 0;  ///< Inside the mask, and left out.
  std::vector<std::string> notes;
  std::string checksum{};
  Blank blank{};
  std::int64_t missingVoxels = 0;  ///< Of the usable ones, those that were left out as part of the blank.
};

/// How far from where a result puts a fixed point the true one lies at most, 9 times in 10.
struct ErrorMap {
  ImageView view;  ///< Floats on the fixed grid, in host memory and in the moving image's physical units.
  std::shared_ptr<const void> owner;
  double mean = 0;  ///< Over the tissue that both images show. It is the one figure for a linear result.
};

struct LandmarkResidual {
  std::string name;
  double distance = 0;  ///< From the moving landmark to where the result puts the fixed one.
  bool stray = false;   ///< It disagrees with the others or with the images, and was passed over.
};

struct RegistrationResult {
  TransformChain chain;    ///< Fixed points to moving points: the deformation if there is one, and then `transform`.
  TransformChain inverse;  ///< Moving points to fixed points.
  Affine transform;        ///< The linear part of `chain`.
  std::optional<DeformationSummary> deformation;
  std::optional<ErrorMap> errorMap;  ///< If the settings ask for it.
  std::vector<LandmarkResidual> landmarks;
  Vec3 centre;  ///< The centre of the fixed image, about which the report states the motion.
  Verdict verdict;
  bool keptStart = true;  ///< False if the result comes from a pose that the search found.

  RegistrationSettings settings;  ///< As used: the metric is the last stage's, and never `Auto`, and the fill is set.
  InputSummary fixed;
  InputSummary moving;
  Backend backend = Backend::Host;
  std::string device;
  std::vector<PlanStep> plan;
  std::vector<StageRecord> stages;
  PhaseSeconds seconds;
};

/// Aligns the moving image to the fixed one. If `warped` is given, the moving image is resampled into it, linearly, on
/// that view's grid. The same input gives the same bits on the same back end and machine.
RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings = {},
                            const std::optional<MutableImageView>& warped = {}, const Context& context = {});

/// The bound for each moving point that `result.inverse` carries onto the fixed image, in that image's units. Throws
/// `InputError` if the result has no error map.
std::vector<double> CarriedErrors(const RegistrationResult& result, const std::vector<Vec3>& movingPoints,
                                  const Context& context = {});

}  // namespace cudafilters
