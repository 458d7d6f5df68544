#pragma once

#include "core/deformable/stage.h"

namespace cudafilters {

/// Lengths are in voxels of the level. The field settles where its smoothing undoes as much as a step adds.
struct FlowConstants {
  double step = 0.33;
  double forceVariance = 2;
  double fieldVariance = 0.6;
  double weakForce = 0.05;  ///< Noise pulls less than this, and so moves the field little.
  double iterations = 60;
  double settling = 0.25;  ///< The last share of the iterations, over which the steps shorten.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("step", step);
    visit("force_variance", forceVariance);
    visit("field_variance", fieldVariance);
    visit("weak_force", weakForce);
    visit("iterations", iterations);
    visit("settling", settling);
  }
};

/// A displacement field made of many small smooth steps: u ← G ∗ (v + u ∘ (id + v)), where v is Adam's step from the
/// smoothed force. These are the compositive demons of Vercauteren et al. (2009).
std::unique_ptr<Stage> MakeFlow(const FlowConstants& constants);

}  // namespace cudafilters
