#pragma once

#include "core/deformable/pieces.h"
#include "core/deformable/stage.h"

namespace cudafilters {

/// Lengths are in voxels of the level. The field settles where its smoothing undoes as much as a step adds.
struct FlowConstants {
  double across = 45;  ///< It takes over a field on the level that has as many voxels as a cube of this side.
  double iterations = 44;
  double settling = 0.25;   ///< The last share of the iterations, over which the steps shorten.
  double step = 1.08;       ///< At full freedom.
  double weakForce = 0.18;  ///< Noise pulls less than this, and so moves the field little.
  double forceVariance = 1.15;
  double fieldVariance = 0.62;
  double lastIterations = 0.65;  ///< The finest level has this share of the iterations, by which time it has settled,
  double lastVariance = 0.7;     ///< and of the field's smoothing.
  double leastFreedom = 0.03;
  double byStrain = 0.43;         ///< The freedom that a voxel gains for each unit of its strain,
  double byMeanStrain = 1.53;     ///< for each unit of the tissue's,
  double byAgreement = 0.185;     ///< and if the images agree perfectly.
  double enoughAgreement = 0.23;  ///< Below it, steps shorten by the ratio to the next power.
  double doubt = 0.45;
  double evening = 1.2;      ///< The step for each unit of slope in the swelling, at full evenness.
  double steepSlope = 0.25;  ///< That step grows no further from about here, so that a ventricle can swell by itself.
  double mostVoxels = kMostWholeVoxels;

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("across", across);
    visit("iterations", iterations);
    visit("settling", settling);
    visit("step", step);
    visit("weak_force", weakForce);
    visit("force_variance", forceVariance);
    visit("field_variance", fieldVariance);
    visit("last_iterations", lastIterations);
    visit("last_variance", lastVariance);
    visit("least_freedom", leastFreedom);
    visit("by_strain", byStrain);
    visit("by_mean_strain", byMeanStrain);
    visit("by_agreement", byAgreement);
    visit("enough_agreement", enoughAgreement);
    visit("doubt", doubt);
    visit("evening", evening);
    visit("steep_slope", steepSlope);
    visit("most_voxels", mostVoxels);
  }
};

/// A displacement field made of many small smooth steps: u ← G ∗ (v + u ∘ (id + v)), where v is Adam's step from the
/// smoothed force. These are the compositive demons of Vercauteren et al. (2009), with three changes. Only the field's
/// departure from its trend is smoothed. The steps are long only where that departure is already strained, so that a
/// beating heart is followed while noise in a still lung is not. And they also climb the slope of the departure's
/// swelling, which spreads a change of volume as heat spreads, and leaves the shear of sliding organs alone.
std::unique_ptr<Stage> MakeFlow(const FlowConstants& constants);

}  // namespace cudafilters
