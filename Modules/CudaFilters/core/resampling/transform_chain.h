#pragma once

#include <memory>
#include <vector>

#include "core/image/image_view.h"

namespace cudafilters {

struct TransformStep {
  enum class Kind { Linear, Displacement, BSpline, LegacyBSpline };

  Kind kind = Kind::Linear;
  Affine affine{};    ///< Moves the point; the field's value at the unmoved point is then added.
  ImageView field{};  ///< Displacements, or their B-spline coefficients: a float or double component for each axis.
  int splineOrder = 3;
  std::shared_ptr<const void> owner{};  ///< Keeps the field's memory alive, unless the caller does.
};

/// Transforms of physical points, applied one after another. The default is the identity. Copies share their fields.
class TransformChain {
 public:
  TransformChain() = default;
  TransformChain(const Affine& map) : steps_{{TransformStep::Kind::Linear, map}} {}
  TransformChain(const Mat3& linear, const Vec3& offset) : TransformChain(Affine{linear, offset}) {}

  /// Adds a linearly interpolated vector to each point, up to half a voxel past the field's edge, and nothing beyond.
  static TransformChain Displacement(const ImageView& field, std::shared_ptr<const void> owner = {});
  /// Adds a B-spline of order 1 to 3 wherever its whole support is on the grid of `coefficients`, and nothing
  /// elsewhere.
  static TransformChain BSpline(const ImageView& coefficients, int order = 3, std::shared_ptr<const void> owner = {});
  /// ITK's BSplineDeformableTransform: cubic, without the upper end of its domain, and added to a linear `bulk`.
  static TransformChain LegacyBSpline(const ImageView& coefficients, const Affine& bulk,
                                      std::shared_ptr<const void> owner = {});

  /// The chain that applies this one first, and `next` to the result.
  TransformChain Then(const TransformChain& next) const;

  const std::vector<TransformStep>& steps() const { return steps_; }
  bool IsLinear() const;
  /// The product of the steps. Throws `InputError` unless all are linear.
  Affine ToAffine() const;

 private:
  std::vector<TransformStep> steps_;
};

}  // namespace cudafilters
