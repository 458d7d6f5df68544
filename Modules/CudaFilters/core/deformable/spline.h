#pragma once

#include "core/deformable/stage.h"

namespace cudafilters {

struct SplineConstants {
  double across = 100;  ///< It takes over a field on the level that has as many voxels as a cube of this side.
  double iterations = 70;
  double firstStep = 0.7;  ///< In voxels of the level.
  double weakForce = 0.002;
  double stiffness = 0.012;  ///< The weight of the bending energy, in control cells, against the mean cost of a voxel.
  double enoughAgreement = 0.3;  ///< Below it, the stiffness grows by the square of the ratio.
  double distrust = 7;           ///< It also grows as the problem's trust to minus this power.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("across", across);
    visit("iterations", iterations);
    visit("first_step", firstStep);
    visit("weak_force", weakForce);
    visit("distrust", distrust);
    visit("stiffness", stiffness);
    visit("enough_agreement", enoughAgreement);
  }
};

struct TrendConstants {
  double knots = 13.5;         ///< The region has as many control cells as a cube of this side.
  double leastSpacing = 6;     ///< Of the control points, in the finest voxels.
  double voxels = 4.5;         ///< The fewest to a control cell on the last level.
  double leastFreedom = 0.25;  ///< A flow with less cannot mend a blurred fit, so that goes on one level finer.
  double kept = 0.3;           ///< In control cells. Larger departures from the trend are kept. Evenness halves it.
  double across = 40;          ///< These four take the place of the spline's.
  double iterations = 40;
  double stiffness = 0.0087;
  double enoughAgreement = 0.52;

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("knots", knots);
    visit("least_spacing", leastSpacing);
    visit("voxels", voxels);
    visit("least_freedom", leastFreedom);
    visit("kept", kept);
    visit("across", across);
    visit("iterations", iterations);
    visit("stiffness", stiffness);
    visit("enough_agreement", enoughAgreement);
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

/// Fits a coarse B-spline as the estimate's trend. The bending energy does not shrink a smooth deformation, as the
/// flow's smoothing would. The field falls back on the trend, except where the search has found a large motion that it
/// lacks.
std::unique_ptr<Stage> MakeTrend(const TrendConstants& constants, SplineConstants spline);

}  // namespace cudafilters
