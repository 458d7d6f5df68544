#pragma once

#include "core/points/alignment.h"
#include "core/points/cloud.h"

namespace cudafilters::matching {

/// Both sets as clouds, with the fixed one carried by `initial` first.
class Scene {
 public:
  Scene(const Executor& executor, const PointInput& fixed, const PointInput& moving, const Affine& initial,
        const AlignmentSettings& settings)
      : initial_(initial) {
    const double fixedRadius = BulkOf(fixed.points, initial).radius;
    const double movingRadius = BulkOf(moving.points).radius;
    comparable_ = std::min(fixedRadius, movingRadius) > kComparableRadii * std::max(fixedRadius, movingRadius);
    // A part probes the whole, and a much sparser set a denser one. Otherwise it is the moving set that deforms.
    if (settings.paired) {
      fixedProbes_ = settings.transform != TransformModel::Deformable;
    } else {
      fixedProbes_ = comparable_ ? 3 * fixed.points.size() < 2 * moving.points.size() : fixedRadius < movingRadius;
    }
    unit_ = fixedProbes_ ? fixedRadius : movingRadius;
    const bool given = !fixed.covariances.empty() || !moving.covariances.empty();
    const CovarianceSource source{settings.distance == PointDistance::Mahalanobis, given ? 0 : settings.neighbours};
    fixed_.emplace(executor, fixed, initial, unit_, source);
    moving_.emplace(executor, moving, Affine{}, unit_, source);
  }

  /// The probe's radius, in which both clouds are measured.
  double unit() const { return unit_; }
  bool comparable() const { return comparable_; }
  bool fixedProbes() const { return fixedProbes_; }
  const Affine& initial() const { return initial_; }
  const Cloud& fixed() const { return *fixed_; }
  const Cloud& moving() const { return *moving_; }
  const Cloud& probe() const { return fixedProbes_ ? *fixed_ : *moving_; }
  const Cloud& target() const { return fixedProbes_ ? *moving_ : *fixed_; }

  /// Between transforms of fixed points to moving ones, and poses.
  Affine PoseOf(const Affine& transform) const {
    return Oriented(moving_->toFrame() * transform * Inverse(fixed_->toFrame()));
  }
  Affine TransformOf(const Affine& pose) const {
    return Inverse(moving_->toFrame()) * Oriented(pose) * fixed_->toFrame();
  }

 private:
  /// A set whose radius is below this share of the other's is taken for a part of it.
  static constexpr double kComparableRadii = 0.75;

  Affine Oriented(const Affine& map) const { return fixedProbes_ ? map : Inverse(map); }

  Affine initial_;
  bool comparable_;
  bool fixedProbes_;
  double unit_;
  std::optional<Cloud> fixed_;
  std::optional<Cloud> moving_;
};

}  // namespace cudafilters::matching
