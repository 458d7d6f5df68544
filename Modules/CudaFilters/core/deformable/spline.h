#pragma once

#include "core/deformable/stage.h"

namespace cudafilters {

struct SplineConstants {
  double stiffness = 0.012;  ///< The weight of the bending energy, in control cells, against the mean cost of a voxel.
  double firstStep = 0.7;    ///< In voxels of the level.
  double weakForce = 0.002;
  double iterations = 70;

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("stiffness", stiffness);
    visit("first_step", firstStep);
    visit("weak_force", weakForce);
    visit("iterations", iterations);
  }
};

struct SplineLayout {
  Geometry domain;  ///< What the spline has to cover.
  double spacing;   ///< Of its control points.
  Geometry field;   ///< The grid on which the estimate's field samples it.
};

/// A cubic B-spline that minimises the cost plus its bending energy, on a control grid that is refined with each level
/// (Rueckert et al. 1999).
std::unique_ptr<Stage> MakeSpline(const SplineConstants& constants, const SplineLayout& layout);

}  // namespace cudafilters
