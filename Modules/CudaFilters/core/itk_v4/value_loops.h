#pragma once

#include "core/base/extremes.h"
#include "core/itk_v4/lookup.h"

// The loops that find the images' values at the points, and sum them.

namespace cudafilters::metrics {

template <class T>
CUDAFILTERS_HD T ValueAt(const T* image, const Lattice& lattice, const Vec3& index) {
  const auto value = static_cast<T>(lattice.CellAt(index).Blend(image));
  return std::isfinite(value) ? value : static_cast<T>(kInvalid);
}

/// Samples an image through any transform and mask, with ITK's rounding.
template <class T>
struct SampleExactly {
  CUDAFILTERS_HD void operator()(const Index3& cell) const {
    const std::int64_t i = points.Number(cell);
    if (i >= points.count) {
      return;
    }
    values[i] = static_cast<T>(kInvalid);
    if (other.data != nullptr && std::isnan(other.Load(i))) {
      return;
    }
    const Vec3 point = points.Mapped(cell);
    if (const Vec3 index = grid.IndexOf(point); grid.Contains(index) && mask.Contains(point)) {
      values[i] = ValueAt(image, lattice, index - grid.start);
    }
    if (mapped.data != nullptr) {
      mapped.Store(i, point);
    }
  }

  Points points;
  const T* image;
  Lattice lattice;
  Grid grid;
  Mask mask;
  Values other;  ///< Optional. A point that is not valid there is not valid here.
  T* values;
  Vectors mapped;  ///< Optional.
};

/// Samples an image that has no mask through linear transforms, and reports any point that is too near the rim to call.
template <class T>
struct SampleByShortcut {
  CUDAFILTERS_HD void operator()(const Index3& cell) const {
    const std::int64_t i = points.Number(cell);
    if (i >= points.count) {
      return;
    }
    const double gate = other.Load(i);
    const Vec3 index = shortcut.toIndex(points.Coordinates(cell));
    const double depth = lattice.Depth(index);
    if (std::abs(depth) <= shortcut.doubt) {
      AddAtomically(doubted, 1);
    }
    const T value = depth > 0 ? ValueAt(image, lattice, index) : static_cast<T>(kInvalid);
    values[i] = std::isnan(gate) ? static_cast<T>(kInvalid) : value;
  }

  Points points;
  const T* image;
  Lattice lattice;
  Shortcut shortcut;
  Values other;
  T* values;
  std::int64_t* doubted;
};

/// Stores the mapped points. With `snap`, each goes to the nearest voxel of `grid` first.
struct StorePoints {
  CUDAFILTERS_HD void operator()(const Index3& cell) const {
    if (const std::int64_t i = points.Number(cell); i < points.count) {
      const Vec3 point = points.Mapped(cell);
      const resampling::Locator& domain = points.locator;
      out.Store(i, snap ? AddProduct(domain.origin, domain.toPhysical, RoundedIndex(grid, point)) : point);
    }
  }

  Points points;
  Vectors out;
  bool snap = false;
  Grid grid{};
};

/// The extremes of the finite voxels nearest to listed points, or of an image's own voxels within a mask.
struct FindRange {
  using Result = Extremes;

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& result) const {
    if (points.Number(cell) >= points.count) {
      return;
    }
    Index3 voxel = cell;
    if (points.IsList() || mask.IsSet()) {
      const Vec3 point = points.Mapped(cell);
      const Vec3 index = RoundedIndex(grid, point);
      if (!grid.Contains(index) || !mask.Contains(point)) {
        return;
      }
      voxel = grid.Nearest(index);
    }
    if (const double value = image.Load(Offset(voxel, strides)); std::isfinite(value)) {
      result.Merge({value, value});
    }
  }

  Points points;
  Values image;
  Index3 strides;
  Grid grid;
  Mask mask;
};

/// Sums over the valid points, of the values less a centre. With `differences`, those stand in for the fixed values.
struct SumPairs {
  using Result = PairSums;

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& result) const {
    if (const std::int64_t i = Offset(cell, DenseStrides(shape)); i < count) {
      const double f = differences ? DifferenceAt(fixed, moving, i) : fixed.Load(i) - fixedCentre;
      const double m = moving.Load(i) - movingCentre;
      if (!std::isnan(m)) {
        result.Merge({1, f, m, f * f, m * m, f * m});
      }
    }
  }

  Index3 shape;
  std::int64_t count;
  Values fixed;
  Values moving;
  double fixedCentre = 0;
  double movingCentre = 0;
  bool differences = false;
};

}  // namespace cudafilters::metrics
