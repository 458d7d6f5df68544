#pragma once

#include "core/deformable/forces.h"
#include "core/registration/registration.h"

namespace cudafilters {

/// What both kinds of deformation are fitted to, and the loop over one level that they share.
struct Problem {
  const Executor& executor;
  Scales scales;
  Affine linear;
  RegistrationSettings settings;
  bool reportsProgress = true;
  std::vector<ChannelPyramid> channels{};
  std::vector<StageRecord> stages{};

  /// Calls `iterate(share of the level done)` again and again, and records the stage. Each call has to `Compute` the
  /// forces. `usual` is the number of iterations at the default setting.
  void RunLevel(std::size_t level, const Forces& forces, double usual, const std::function<void(double)>& iterate);
};

/// A displacement field on the finest level, made of many small smooth steps.
Field FitFlow(Problem& problem);

/// The control points of a cubic B-spline whose domain covers `domain`. They are `spacing` apart.
Field FitSpline(Problem& problem, const Geometry& domain, double spacing);

}  // namespace cudafilters
