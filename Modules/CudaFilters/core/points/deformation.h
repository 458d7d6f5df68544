#pragma once

#include "core/points/annealer.h"
#include "core/points/kernel_preconditioner.h"

namespace cudafilters::matching {

/// A smooth displacement of the probe: a sum of Matérn kernels on up to `mostCentres` of its points, found as the
/// mean of a Gaussian process. It is added after the pose.
class Deformation {
 public:
  Deformation(const Executor& executor, const Cloud& probe, int mostCentres);

  /// Moves towards what the matches of a level ask for, to within `tolerance`. Each counts `weight` times, and the level
  /// is no coarser than the centres.
  void Update(const Level& level, const std::vector<Match>& matches, double weight, double stiffness, double tolerance);

  /// The factor of each kernel, which is all of the state.
  std::vector<Vec3>& weights() { return weights_; }

  std::vector<Point> At(const std::vector<Point>& points) const;
  /// The least volume that a unit of volume at a centre becomes, under `pose` and the deformation over `pose` alone.
  double LeastJacobian(const Affine& pose, int dimension) const;
  /// The same displacement as a cubic B-spline on the probe's own coordinates, to be applied before the pose. Its grid
  /// covers the probe and a margin, in which it fades to 0.
  TransformChain ToSpline(const Affine& pose, int dimension) const;

 private:
  std::vector<Point> SumAt(const Point* points, std::size_t count, const std::vector<Vec3>& weights) const;
  std::vector<Vec3> SumAtCentres(const std::vector<Vec3>& weights) const;

  const Executor& executor_;
  const Cloud& probe_;
  const Level& centres_;
  Buffer<Point> centrePoints_;
  KernelPreconditioner preconditioner_;
  std::vector<Vec3> weights_;
};

/// Anneals the deformation from a pose, and returns the scale at which it ended.
double Deform(const Problem& problem, const Affine& pose, double stiffness, Deformation& deformation);

}  // namespace cudafilters::matching
