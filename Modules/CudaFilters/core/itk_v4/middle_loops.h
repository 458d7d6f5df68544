#pragma once

#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/force_loops.h"
#include "core/itk_v4/value_loops.h"
#include "core/resampling/resident_chain.h"

// The loops that bring SyN's images to the middle, where both lie on the virtual domain, and find the forces there.

namespace cudafilters::metrics {

/// From a voxel of the middle to an index of an image.
struct WayFromMiddle {
  CUDAFILTERS_HD Vec3 IndexOf(const Index3& voxel) const {
    return image.IndexOf(chain(points.Mapped(voxel) + field.Load(points.Number(voxel))));
  }

  Points points;
  FieldVectors field;
  ChainView chain;
  Grid image;
};

/// Interpolates linearly, with 0 outside.
template <class T>
struct WarpToMiddle {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Vec3 index = way.IndexOf(voxel);
    out[way.points.Number(voxel)] =
        way.image.Contains(index) ? static_cast<T>(lattice.CellAt(index - way.image.start).Blend(image)) : 0;
  }

  WayFromMiddle way;
  const T* image;
  Lattice lattice;
  T* out;
};

struct WarpMaskToMiddle {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Vec3 index = way.IndexOf(voxel);
    out[way.points.Number(voxel)] = way.image.Contains(index) ? mask[Offset(way.image.Nearest(index), strides)] : 0;
  }

  WayFromMiddle way;
  const std::uint8_t* mask;
  Index3 strides;
  std::uint8_t* out;
};

/// Copies the moving values, with NaN where a voxel is not valid, and finds each image's range within its own mask.
template <class T>
struct GateMiddle {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      fixed.Merge(other.fixed);
      moving.Merge(other.moving);
    }

    Extremes fixed;
    Extremes moving;
  };

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& ranges) const {
    const std::int64_t i = Offset(voxel, DenseStrides(size));
    const auto counts = [&](double value, const std::uint8_t* mask, Extremes& range) {
      const bool valid = std::isfinite(value) && (mask == nullptr || mask[i] != 0);
      if (valid) {
        range.Merge({value, value});
      }
      return valid;
    };
    const bool fixedCounts = counts(fixed[i], fixedMask, ranges.fixed);
    const bool movingCounts = counts(moving[i], movingMask, ranges.moving);
    gated[i] = fixedCounts && movingCounts ? moving[i] : static_cast<T>(kInvalid);
  }

  Index3 size;
  const T* fixed;
  const T* moving;
  const std::uint8_t* fixedMask;  ///< Optional, like `movingMask`.
  const std::uint8_t* movingMask;
  T* gated;
};

/// The force at each voxel of the moving image's own grid.
template <class Gradient>
struct StoreGridForces {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int64_t i = points.Number(voxel);
    const double factor = factors.At(i);
    const auto endsAreInside = [&](int axis) { return HasBothEnds(grid, spacing, points.Mapped(voxel), axis); };
    out.Store(i, factor == 0 ? Vec3{} : factor * (toForce * gradient.At(ToVec3(voxel), endsAreInside)));
  }

  Points points;
  Factors factors;
  Gradient gradient;
  Grid grid;
  Vec3 spacing;
  Mat3 toForce;
  FieldVectors out;
};

}  // namespace cudafilters::metrics
