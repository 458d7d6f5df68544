#pragma once

#include "core/base/atomic.h"
#include "core/resampling/locator.h"

// What the metrics' loops read: points, masks, images and the values found at the points.

namespace cudafilters::metrics {

using resampling::AddProduct;
using resampling::Grid;
using resampling::RoundedProduct;

constexpr double kInvalid = std::numeric_limits<double>::quiet_NaN();

/// The voxels of a grid, or a list of points folded into rows, and the transforms that they go through. Loops run over
/// `shape`.
struct Points {
  /// It is `count` or more in the unused end of a list's last row.
  CUDAFILTERS_HD std::int64_t Number(const Index3& cell) const { return Offset(cell, DenseStrides(shape)); }
  /// Rounds as ITK does.
  CUDAFILTERS_HD Vec3 Mapped(const Index3& cell) const { return locator.IndexOf({}, cell); }
  CUDAFILTERS_HD bool IsList() const { return locator.points.data != nullptr; }
  /// A listed point as it is, or a voxel's index.
  CUDAFILTERS_HD Vec3 Coordinates(const Index3& cell) const {
    return IsList() ? resampling::LoadVector(locator.points, Offset(cell, locator.points.strides)) : ToVec3(cell);
  }

  resampling::Locator locator;
  Index3 shape{};
  std::int64_t count = 0;
};

/// An image's value at each point, in the image's type. NaN marks a point that is not valid.
struct Values {
  CUDAFILTERS_HD double Load(std::int64_t i) const {
    return isFloat ? static_cast<const float*>(data)[i] : static_cast<const double*>(data)[i];
  }

  const void* data = nullptr;
  bool isFloat = true;
};

/// ITK subtracts in the fixed image's type.
CUDAFILTERS_HD double DifferenceAt(const Values& fixed, const Values& moving, std::int64_t i) {
  const double difference = fixed.Load(i) - moving.Load(i);
  return fixed.isFloat ? static_cast<float>(difference) : difference;
}

/// Sums of the fixed and moving values, and of their products.
struct PairSums {
  CUDAFILTERS_HD void Merge(const PairSums& other) {
    count += other.count;
    f += other.f;
    m += other.m;
    ff += other.ff;
    mm += other.mm;
    fm += other.fm;
  }

  double count = 0, f = 0, m = 0, ff = 0, mm = 0, fm = 0;
};

/// A vector of two or three components at each point.
struct Vectors {
  CUDAFILTERS_HD Vec3 Load(std::int64_t i) const {
    const double* at = data + i * components;
    return {{at[0], at[1], components == 3 ? at[2] : 0}};
  }
  CUDAFILTERS_HD void Store(std::int64_t i, const Vec3& vector) const {
    double* at = data + i * components;
    at[0] = vector[0];
    at[1] = vector[1];
    if (components == 3) {
      at[2] = vector[2];
    }
  }

  double* data = nullptr;
  int components = 3;
};

/// The absolute index of the voxel nearest to a point, on the grid or off it.
CUDAFILTERS_HD Vec3 RoundedIndex(const Grid& grid, const Vec3& point) {
  const Vec3 index = grid.IndexOf(point);
  return {{std::floor(index[0] + 0.5), std::floor(index[1] + 0.5), std::floor(index[2] + 0.5)}};
}

/// Everything is inside a mask without pixels.
struct Mask {
  CUDAFILTERS_HD bool IsSet() const { return pixels.data != nullptr; }
  CUDAFILTERS_HD bool Contains(const Vec3& point) const {
    if (!IsSet()) {
      return true;
    }
    const Vec3 index = RoundedIndex(grid, AddProduct({}, toImage.linear, point) + toImage.offset);
    return grid.Contains(index) && (pixels.Load(grid.Nearest(index)) == value) == valueIsInside;
  }

  Pixels pixels;
  Grid grid;
  Affine toImage;
  double value = 0;
  bool valueIsInside = false;
};

/// The eight voxels that linear interpolation blends. One of weight 0 is not read, so a NaN there does not spread.
struct Cell {
  CUDAFILTERS_HD void Set(int axis, int lower, double rest, int stride) {
    offset += lower * stride;
    steps[axis] = rest > 0 ? stride : 0;
    fractions[axis] = rest;
  }

  template <class T>
  CUDAFILTERS_HD double Blend(const T* data) const {
    const auto mix = [&](int axis, double lower, double upper) { return lower + (upper - lower) * fractions[axis]; };
    const auto row = [&](int at) { return mix(0, data[at], data[at + steps[0]]); };
    const auto slice = [&](int at) { return mix(1, row(at), row(at + steps[1])); };
    return mix(2, slice(offset), slice(offset + steps[2]));
  }

  int offset = 0;
  std::array<int, 3> steps{};
  std::array<double, 3> fractions{};
};

/// An image's shape, for continuous indices that count from its first stored voxel.
struct Lattice {
  Lattice() = default;
  Lattice(const Geometry& geometry, const Index3& pixelStrides) : dimension(geometry.dimension) {
    for (int axis = 0; axis < 3; ++axis) {
      last[axis] = static_cast<int>(geometry.size[axis] - 1);
      strides[axis] = static_cast<int>(pixelStrides[axis]);
      middle[axis] = 0.5 * last[axis];
      halfWidth[axis] = axis < dimension ? middle[axis] + 0.5 : HUGE_VAL;
    }
  }

  /// How far inside the image's rim an index is. It is negative outside, and never positive for NaN.
  CUDAFILTERS_HD double Depth(const Vec3& index) const {
    const auto along = [&](int axis) { return halfWidth[axis] - std::abs(index[axis] - middle[axis]); };
    const auto lesser = [](double a, double b) { return a < b ? a : b; };
    return lesser(lesser(along(2), along(1)), along(0));
  }

  /// For an index that is inside. Its whole part is then never past the last voxel.
  CUDAFILTERS_HD Cell CellAt(const Vec3& index) const {
    Cell cell;
    for (int axis = 0; axis < 3; ++axis) {
      const int lower = static_cast<int>(index[axis]);
      const double rest = index[axis] - lower;
      cell.Set(axis, lower, ((rest > 0) & (lower < last[axis])) ? rest : 0, strides[axis]);
    }
    return cell;
  }

  int dimension = 3;
  std::array<int, 3> last{};
  std::array<int, 3> strides{};
  Vec3 middle;
  Vec3 halfWidth;
};

/// All linear steps in one, from `Points::Coordinates` to an index of a `Lattice`. It rounds differently from ITK, so
/// it cannot say on which side of the rim a point within `doubt` of it lies.
struct Shortcut {
  Affine toIndex;
  double doubt = 0;
};

}  // namespace cudafilters::metrics
