#pragma once

#include <string>

#include "core/registration/registration.h"

namespace cudafilters {

constexpr int kReportVersion = 1;

/// The text of report.json. Documentation/report.md describes its fields.
std::string ReportJson(const RegistrationResult& result);

/// A transform in the terms that people use: it stretches about `centre`, turns about it, and then shifts.
struct MotionSummary {
  Vec3 translation;
  double degrees = 0;  ///< From 0 to 180, about `axis`.
  Vec3 axis;
  Vec3 eulerDegrees;  ///< About x, y and z, with the rotation equal to Rz · Rx · Ry as in ITK's `Euler3DTransform`.
  Mat3 stretch;       ///< Symmetric, and the identity for a rigid transform.
};

MotionSummary SummarizeMotion(const Affine& transform, const Vec3& centre);

/// The verdict as one sentence.
std::string Describe(const Verdict& verdict);

}  // namespace cudafilters
