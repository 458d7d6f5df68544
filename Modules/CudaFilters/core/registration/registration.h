#pragma once

#include <optional>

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
  std::vector<PlanStep> plan;
  std::vector<StageRecord> stages;
  PhaseSeconds seconds;
};

/// Aligns the moving image to the fixed one. If `warped` is given, the moving image is resampled into it, linearly, on
/// that view's grid. The same input gives the same bits on the same back end and machine.
RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings = {},
                            const std::optional<MutableImageView>& warped = {}, const Context& context = {});

}  // namespace cudafilters
