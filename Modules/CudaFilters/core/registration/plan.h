#pragma once

#include "core/linear/alignment.h"
#include "core/registration/constants.h"
#include "core/registration/settings.h"

namespace cudafilters {

// Which stages run, and with which measures, is decided here and nowhere else.

LinearPlan PlanLinear(const RegistrationSettings& settings, const EngineConstants& constants);

struct DeformationPlan {
  Scales scales;
  Metric metric;  ///< It prepares the images, and compares them unless a stage chooses otherwise.
  std::vector<std::unique_ptr<Stage>> stages{};
  SearchConstants look{};              ///< For the verdict's second look,
  Metric lookMetric{};                 ///< which takes this measure whatever the stages took,
  std::optional<Scales> lookScales{};  ///< and these scales if theirs do not serve.
  double mostVoxels = 0;               ///< A field that has more is worked on in pieces.
};

/// `region` is the part of the fixed grid to cover.
DeformationPlan PlanDeformation(const ImagePair& images, const RegistrationSettings& settings, const Geometry& region,
                                const Affine& linear, const EngineConstants& constants);

/// The settings of a quick deformation that finds a stripped organ's surface in the other scan.
RegistrationSettings PlanDraft(const ImagePair& images, RegistrationSettings settings, const Geometry& region,
                               const Affine& linear);

}  // namespace cudafilters
