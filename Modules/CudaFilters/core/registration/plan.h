#pragma once

#include "core/linear/alignment.h"
#include "core/registration/constants.h"
#include "core/registration/settings.h"

namespace cudafilters {

// Which stages run, and with which measures, is decided here and nowhere else.

LinearPlan PlanLinear(const RegistrationSettings& settings);

/// The metric by which one pair of images is deformed, within `region` and after `linear`.
ChannelSummary PlanChannel(const Executor& executor, const ResidentPair& pair, Metric requested, double weight,
                           const Geometry& region, const Affine& linear, const EngineConstants& constants);

struct DeformationPlan {
  Scales scales;
  std::vector<std::unique_ptr<Stage>> stages;
};

/// `region` is the part of the fixed grid to cover.
DeformationPlan PlanDeformation(const ImagePair& images, const RegistrationSettings& settings,
                                const std::vector<ChannelSummary>& channels, const Geometry& region,
                                const Affine& linear, const EngineConstants& constants);

}  // namespace cudafilters
