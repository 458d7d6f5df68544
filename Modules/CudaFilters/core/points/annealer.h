#pragma once

#include <optional>

#include "core/points/correspondences.h"
#include "core/points/fit.h"

namespace cudafilters::matching {

/// Two clouds and what to do with them. Lengths are in probe radii, and a pose maps the probe's frame to the target's.
struct Problem {
  const Executor& executor;
  const Cloud& probe;
  const Cloud& target;
  int dimension;
  TransformModel model;
  Rule rule;
  double initialScale;  ///< 0 where the caller set none.
  double finalScale;
  int& iterations;  ///< Counts them.

  /// A scale within the caller's limits.
  double Limited(double scale) const;
  /// The root mean square distance between where two poses put the probe.
  double Distance(const Affine& a, const Affine& b) const;
  /// The coarsest level of the target that looks continuous at a scale.
  const Level& TargetAt(double scale) const { return target.Resolving(1.2 * scale); }
  Temperature TemperatureOf(double scale, const Rule& under, const Level& probeLevel, const Level& targetLevel) const;
  /// How well a level of the probe lies on the whole target in each pose. Shrinking the probe does not improve a
  /// misfit.
  std::vector<Fit> Fits(const Level& probeLevel, const std::vector<Affine>& poses,
                        const std::vector<Point>& displacements = {}) const;
};

/// Keeps the buffers of `Correspondences`, and softassign's factors, for as long as the levels stay the same.
class CorrespondenceCache {
 public:
  CorrespondenceCache(const Problem& problem, const Rule& rule) : problem_(problem), rule_(rule) {}

  const Correspondences& Share(double scale, const Level& probe, const Level& target, const std::vector<Affine>& poses,
                               const std::vector<Point>& displacements = {});

 private:
  const Problem& problem_;
  Rule rule_;
  std::array<const Level*, 2> levels_{};
  double scale_ = 0;
  Temperature temperature_;
  std::optional<Correspondences> correspondences_;
};

/// The scale of greatest likelihood for the present correspondences, over the scale that they were found at. It is
/// kept near 1.
double ScaleChange(const Moments& moments);

/// Alternates correspondences and pose updates for several poses side by side. Plain iterations creep where surfaces
/// slide along each other, so each starts from a little ahead of the last result (Nesterov's momentum).
class Annealer {
 public:
  Annealer(const Problem& problem, TransformModel model, const Rule& rule, const std::vector<Affine>& poses);

  struct Outcome {
    double moved = 0;        ///< The longest update of any pose.
    double scaleChange = 1;  ///< Of the first pose.
  };
  Outcome Iterate(double scale, const Level& probe, const Level& target);
  /// Iterates while the scale falls geometrically, over the first two thirds of the iterations.
  void Cool(double from, double to, int iterations, const Level& probe);

  const std::vector<Affine>& poses() const { return poses_; }

 private:
  const Problem& problem_;
  TransformModel model_;
  CorrespondenceCache cache_;
  std::vector<Affine> poses_;
  std::vector<Affine> ahead_;
  std::vector<int> streaks_;
};

struct Refined {
  Affine pose;
  double scale = 0;
};

/// Anneals one pose on ever finer levels, and converges at the scale that its residuals call for.
Refined Refine(const Problem& problem, const Affine& pose, double scale);

}  // namespace cudafilters::matching
