#pragma once

#include <algorithm>
#include <limits>

#include "core/base/affine.h"

namespace cudafilters::resampling {

/// The part of the input that a block of output voxels reads under a linear map. That is a slanted block, which fills
/// far less than the box around it, and it lies between three pairs of planes.
class Footprint {
 public:
  Footprint() = default;

  /// The block has `span` voxels. A place counts if, along each axis, it is within `margin` of where one of them maps.
  Footprint(const Mat3& toIndex, const std::array<int, 3>& span, const Vec3& margin) {
    for (int pair = 0; pair < 3; ++pair) {
      const Vec3 normal = Cross(Column(toIndex, (pair + 1) % 3), Column(toIndex, (pair + 2) % 3));
      double reach = std::numeric_limits<double>::min();  // Parallel columns have no normal.
      for (int axis = 0; axis < 3; ++axis) {
        reach += std::abs(Dot(normal, Column(toIndex, axis))) * (span[axis] - 1) / 2 +
                 std::abs(normal[axis]) * (margin[axis] + kSlack);
      }
      // Planes that are parallel to z are tilted by far less than the slack.
      const double alongZ = std::copysign(std::max(std::abs(normal[2]) / reach, 1e-9), normal[2]);
      slabs_[pair] = {static_cast<float>(-normal[0] / reach / alongZ), static_cast<float>(-normal[1] / reach / alongZ),
                      static_cast<float>(1 / std::abs(alongZ))};
    }
  }

  /// The least and the greatest z that count at `x` and `y`, or a little more beside the block's edges. All are
  /// measured from where the block's middle maps.
  CUDAFILTERS_HD std::array<float, 2> RangeOfZ(float x, float y) const {
    std::array range{-kFar, kFar};
    for (const Slab& slab : slabs_) {
      const float middle = slab.perX * x + slab.perY * y;
      range = {std::max(range[0], middle - slab.halfHeight), std::min(range[1], middle + slab.halfHeight)};
    }
    return range;
  }

 private:
  static constexpr double kSlack = 0.01;  // In voxels. It covers the rounding of places a few hundred voxels away.
  static constexpr float kFar = 1e9;

  struct Slab {
    float perX;
    float perY;
    float halfHeight;
  };

  std::array<Slab, 3> slabs_{};
};

}  // namespace cudafilters::resampling
