#pragma once

#include "core/base/affine.h"

namespace cudafilters {

/// A transform in the terms that people use: it stretches about `centre`, turns about it, and then shifts.
struct MotionSummary {
  Vec3 translation;
  double degrees = 0;  ///< From 0 to 180, about `axis`.
  Vec3 axis;
  Vec3 eulerDegrees;  ///< About x, y and z, with the rotation equal to Rz · Rx · Ry as in ITK's `Euler3DTransform`.
  Mat3 stretch;       ///< Symmetric, and the identity for a rigid transform.
};

MotionSummary SummarizeMotion(const Affine& transform, const Vec3& centre);

}  // namespace cudafilters
