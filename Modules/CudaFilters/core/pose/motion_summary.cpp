#include "core/pose/motion_summary.h"

#include <algorithm>

namespace cudafilters {

MotionSummary SummarizeMotion(const Affine& transform, const Vec3& centre) {
  constexpr double kDegreesPerRadian = 180 / kPi;
  const Mat3 r = NearestRotation(transform.linear);
  const Vec3 skew{{r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]}};  // 2 · sin(angle) · axis
  const double twiceCosine = Trace(r) - 1;
  Vec3 axis = skew;
  if (twiceCosine < 0) {
    // Towards a half turn the skew part vanishes, while each row of this matrix is a multiple of the axis.
    const Mat3 outer = r + Transposed(r) - twiceCosine * Mat3{};
    axis = *std::max_element(outer.rows.begin(), outer.rows.end(),
                             [](const Vec3& a, const Vec3& b) { return Norm(a) < Norm(b); });
    axis = Dot(axis, skew) < 0 ? -1 * axis : axis;
  }
  const bool locked = std::hypot(r[2][0], r[2][2]) < 1e-9;  // At ±90° about x, the other two turns are one.
  const Vec3 euler{{std::asin(std::clamp(r[2][1], -1.0, 1.0)),
                    locked ? std::atan2(r[0][2], r[0][0]) : std::atan2(-r[2][0], r[2][2]),
                    locked ? 0 : std::atan2(-r[0][1], r[1][1])}};
  return {transform(centre) - centre, kDegreesPerRadian * std::atan2(Norm(skew), twiceCosine),
          Norm(axis) > 1e-12 ? Normalized(axis) : Vec3{{0, 0, 1}}, kDegreesPerRadian * euler,
          Transposed(r) * transform.linear};
}

}  // namespace cudafilters
