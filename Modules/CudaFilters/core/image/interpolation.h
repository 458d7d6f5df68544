#pragma once

#include <algorithm>

#include "core/image/volume.h"

// Interpolation at a continuous index, by ITK's rules: an image reaches half a voxel past its first and last voxel
// centres, and linear interpolation repeats the edge in that rim.

namespace cudafilters {

/// False for NaN.
template <class Real, class Int>
CUDAFILTERS_HD bool IsInside(Real coordinate, Int size) {
  return (coordinate >= Real{-0.5}) & (coordinate < static_cast<Real>(size) - Real{0.5});
}

CUDAFILTERS_HD bool IsInside(const Vec3& index, const Index3& size) {
  return IsInside(index[0], size[0]) && IsInside(index[1], size[1]) && IsInside(index[2], size[2]);
}

/// The voxel nearest to an index that is inside. Halves round up.
CUDAFILTERS_HD Index3 NearestVoxel(const Vec3& index, const Index3& size) {
  Index3 voxel{};
  for (int axis = 0; axis < 3; ++axis) {
    voxel[axis] = std::min(static_cast<std::int64_t>(index[axis] + 0.5), size[axis] - 1);
  }
  return voxel;
}

/// The two voxels that linear interpolation blends along one axis. They are the same voxel in the rim, and at a
/// coordinate that is outside or NaN they are still safe to read.
template <class Real, class Int>
struct LinearTaps {
  CUDAFILTERS_HD LinearTaps(Real coordinate, Int size) {
    const auto last = static_cast<Real>(size - 1);
    const Real raised = coordinate > 0 ? coordinate : 0;
    const Real clamped = raised < last ? raised : last;
    lower = static_cast<Int>(clamped);
    upper = lower + (((coordinate >= 0) & (coordinate < last)) ? 1 : 0);
    fraction = clamped - static_cast<Real>(lower);
  }

  Int lower;
  Int upper;
  Real fraction;
};

/// Linear interpolation at an index that is inside, computed in `Real`. A NaN does not spread from a neighbour whose
/// weight is 0, or only the rounding of an oblique grid's index.
template <class Real, class T>
CUDAFILTERS_HD Real InterpolateLinear(const T* data, const Index3& size, const Index3& strides, const Vec3& index) {
  using Taps = LinearTaps<double, std::int64_t>;
  const auto blend = [](const Taps& taps, const auto& at) {
    constexpr double kRounding = 1e-9;
    const Real lower = at(taps.lower);
    if (taps.fraction == 0) {
      return lower;
    }
    const Real upper = at(taps.upper);
    const Real blended = lower + (upper - lower) * static_cast<Real>(taps.fraction);
    return !std::isnan(blended)            ? blended
           : taps.fraction < kRounding     ? lower
           : taps.fraction > 1 - kRounding ? upper
                                           : blended;
  };
  const Taps xs(index[0], size[0]);
  const Taps ys(index[1], size[1]);
  return blend(Taps(index[2], size[2]), [&](std::int64_t z) {
    return blend(ys, [&](std::int64_t y) {
      return blend(xs, [&](std::int64_t x) { return static_cast<Real>(data[Offset({x, y, z}, strides)]); });
    });
  });
}

/// An interpolated value and its exact derivative by the continuous index.
struct ValueAndSlope {
  float value;  ///< NaN outside the volume, or next to a voxel that is left out.
  float dx;
  float dy;
  float dz;
};

/// The inner loop of every metric. It has no branches, so that it vectorises on the host.
CUDAFILTERS_HD ValueAndSlope InterpolateWithSlope(const VolumeView& volume, float x, float y, float z) {
  using Taps = LinearTaps<float, std::int32_t>;
  const Taps xs(x, volume.size[0]);
  const Taps ys(y, volume.size[1]);
  const Taps zs(z, volume.size[2]);
  const auto inRow = [&](std::int32_t j, std::int32_t k) {
    const std::int32_t row = (k * volume.size[1] + j) * volume.size[0];
    const float lower = volume.data[row + xs.lower];
    const float dx = volume.data[row + xs.upper] - lower;
    return ValueAndSlope{lower + dx * xs.fraction, dx, 0, 0};
  };
  const auto inSlice = [&](std::int32_t k) {
    const ValueAndSlope a = inRow(ys.lower, k);
    const ValueAndSlope b = inRow(ys.upper, k);
    const float dy = b.value - a.value;
    return ValueAndSlope{a.value + dy * ys.fraction, a.dx + (b.dx - a.dx) * ys.fraction, dy, 0};
  };
  const ValueAndSlope a = inSlice(zs.lower);
  const ValueAndSlope b = inSlice(zs.upper);
  const float dz = b.value - a.value;
  const bool inside = IsInside(x, volume.size[0]) & IsInside(y, volume.size[1]) & IsInside(z, volume.size[2]);
  return {a.value + dz * zs.fraction + (inside ? 0 : kNaN), a.dx + (b.dx - a.dx) * zs.fraction,
          a.dy + (b.dy - a.dy) * zs.fraction, dz};
}

}  // namespace cudafilters
