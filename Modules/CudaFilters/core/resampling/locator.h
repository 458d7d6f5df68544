#pragma once

#include "core/image/interpolation.h"
#include "core/resampling/taps.h"

// Finds where an output voxel lies in the input. Linear maps round at the same places as ITK's, because the last bit
// of an index decides which neighbour is nearest, and whether a point on the rim is inside. Indices are absolute, so
// cropping any of the images leaves them unchanged.

namespace cudafilters::resampling {

/// A product that the compiler cannot fuse with the sum that follows.
CUDAFILTERS_HD double RoundedProduct(double a, double b) {
#if defined(__CUDA_ARCH__)
  return __dmul_rn(a, b);
#else
  const volatile double product = a * b;
  return product;
#endif
}

/// `sum + matrix · vector`, adding the columns from left to right.
CUDAFILTERS_HD Vec3 AddProduct(Vec3 sum, const Mat3& matrix, const Vec3& vector) {
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      sum[row] += RoundedProduct(matrix[row][column], vector[column]);
    }
  }
  return sum;
}

/// A vector of two or three float or double components.
CUDAFILTERS_HD Vec3 LoadVector(const Pixels& pixels, std::int64_t offset) {
  const auto load = [&](const auto* at) { return Vec3{{at[0], at[1], pixels.components == 3 ? at[2] : 0}}; };
  return pixels.type == PixelType::Float32 ? load(static_cast<const float*>(pixels.data) + offset)
                                           : load(static_cast<const double*>(pixels.data) + offset);
}

/// What a kernel needs of a `Geometry` in which it looks points up.
struct Grid {
  Grid() = default;
  explicit Grid(const Geometry& geometry)
      : origin(geometry.origin),
        toIndex(Diagonal({{1 / geometry.spacing[0], 1 / geometry.spacing[1], 1 / geometry.spacing[2]}}) *
                Inverse(geometry.direction)),
        start(ToVec3(geometry.start)),
        end(start + ToVec3(geometry.size)),
        size(geometry.size) {}

  CUDAFILTERS_HD Vec3 IndexOf(const Vec3& point) const { return AddProduct({}, toIndex, point - origin); }

  /// False for NaN.
  CUDAFILTERS_HD bool Contains(const Vec3& index) const {
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) {
      inside &= (index[axis] >= start[axis] - 0.5) & (index[axis] < end[axis] - 0.5);
    }
    return inside;
  }

  /// The voxel nearest to any index but NaN, counted from the first stored one. Halves round up.
  CUDAFILTERS_HD Index3 Nearest(const Vec3& index) const {
    Index3 voxel{};
    for (int axis = 0; axis < 3; ++axis) {
      const double clamped = std::clamp(index[axis], start[axis], end[axis] - 1);
      voxel[axis] = static_cast<std::int64_t>(std::floor(clamped + 0.5) - start[axis]);
    }
    return voxel;
  }

  Vec3 origin;
  Mat3 toIndex;
  Vec3 start;
  Vec3 end;
  Index3 size{};
};

CUDAFILTERS_HD bool HasNaN(const Vec3& index) {
  return std::isnan(index[0]) || std::isnan(index[1]) || std::isnan(index[2]);
}

/// A `TransformStep` whose field is on the back end.
struct Step {
  using Kind = TransformStep::Kind;

  CUDAFILTERS_HD Vec3 operator()(const Vec3& point) const {
    return Moved(point) + (kind == Kind::Linear ? Vec3{} : Displacement(point));
  }

  CUDAFILTERS_HD Vec3 Moved(const Vec3& point) const { return AddProduct({}, affine.linear, point) + affine.offset; }

  CUDAFILTERS_HD Vec3 Displacement(const Vec3& point) const {
    const Vec3 index = grid.IndexOf(point);
    if (!grid.Contains(index)) {
      return {};
    }
    std::array<Taps<double, 4>, 3> taps;
    taps[2].SetSingle(0);
    for (int axis = 0; axis < (field.components == 2 ? 2 : 3); ++axis) {
      if (!SetTaps(taps[axis], index[axis] - grid.start[axis], grid.size[axis], field.strides[axis])) {
        return {};
      }
    }
    Vec3 sum;
    for (int k = 0; k < taps[2].count; ++k) {
      for (int j = 0; j < taps[1].count; ++j) {
        const double rowWeight = taps[2].weights[k] * taps[1].weights[j];
        const std::int64_t row = taps[2].offsets[k] + taps[1].offsets[j];
        for (int i = 0; i < taps[0].count; ++i) {
          sum = sum + (rowWeight * taps[0].weights[i]) * LoadVector(field, row + taps[0].offsets[i]);
        }
      }
    }
    return sum;
  }

  /// Along one axis. False outside a B-spline's domain.
  CUDAFILTERS_HD bool SetTaps(Taps<double, 4>& taps, double coordinate, std::int64_t size, std::int64_t stride) const {
    if (kind == Kind::Displacement) {
      const LinearTaps<double, std::int64_t> linear(coordinate, size);
      taps.count = linear.fraction == 0 ? 1 : 2;
      taps.offsets[0] = linear.lower * stride;
      taps.offsets[1] = linear.upper * stride;
      taps.weights[0] = 1 - linear.fraction;
      taps.weights[1] = linear.fraction;
      return true;
    }
    constexpr double kFourUlp = 4 * std::numeric_limits<double>::epsilon();
    const double low = 0.5 * (order - 1);
    const double high = static_cast<double>(size - 1) - low;
    if (!(coordinate >= low &&
          (kind == Kind::LegacyBSpline ? coordinate < high : coordinate <= high * (1 + kFourUlp)))) {
      return false;
    }
    const double shifted = coordinate + KnotShift(order);
    const double cell = std::floor(shifted);
    SetSplineTaps(taps, order, static_cast<std::int64_t>(cell), shifted - cell, size, stride);
    return true;
  }

  Kind kind = Kind::Linear;
  int order = 1;
  Affine affine;
  Pixels field;
  Grid grid;
};

/// Maps the voxels of the output, or the points that it lists, through `steps` to continuous indices of `target`.
struct Locator {
  /// Under a linear transform ITK maps the two ends of a row, and interpolates between them.
  struct Row {
    Vec3 first;
    Vec3 span;
  };

  CUDAFILTERS_HD Row RowOf(const Index3& voxel) const {
    if (!byRows) {
      return {};
    }
    const auto endAt = [&](double x) {
      Vec3 index = start + ToVec3(voxel);
      index[0] = x;
      Vec3 point = AddProduct(origin, toPhysical, index);
      for (int step = 0; step < stepCount; ++step) {
        point = steps[step].Moved(point);
      }
      return target.IndexOf(point);
    };
    const Vec3 first = endAt(rowStart);
    return {first, endAt(rowStart + rowLength) - first};
  }

  CUDAFILTERS_HD Vec3 IndexOf(const Row& row, const Index3& voxel) const {
    if (byRows) {
      const double share = (start[0] + static_cast<double>(voxel[0]) - rowStart) / rowLength;
      return row.first + Vec3{{RoundedProduct(share, row.span[0]), RoundedProduct(share, row.span[1]),
                               RoundedProduct(share, row.span[2])}};
    }
    Vec3 point = points.data != nullptr ? LoadVector(points, Offset(voxel, points.strides))
                                        : AddProduct(origin, toPhysical, start + ToVec3(voxel));
    for (int at = 0; at < stepCount; ++at) {
      point = steps[at](point);
    }
    return pointsAreIndices ? point : target.IndexOf(point);
  }

  Vec3 origin;  ///< With the next two, the output's grid.
  Mat3 toPhysical;
  Vec3 start;
  bool byRows = false;
  double rowStart = 0;
  double rowLength = 1;
  Pixels points;
  bool pointsAreIndices = false;
  const Step* steps = nullptr;
  int stepCount = 0;
  Grid target;
};

/// Finds the box of `target`'s voxels that are nearest to the output's. Run it over `Shape()`.
struct MeasureReach {
  struct Result {
    static constexpr std::int64_t kFar = std::numeric_limits<std::int64_t>::max();

    CUDAFILTERS_HD void Merge(const Result& other) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], other.low[axis]);
        high[axis] = std::max(high[axis], other.high[axis]);
      }
    }

    Index3 low{kFar, kFar, kFar};
    Index3 high{0, 0, 0};
  };

  // A list of points is one long row, which on the host would be one thread's work.
  static constexpr std::int64_t kWidth = 256;
  Index3 Shape() const { return {kWidth, DivideUp(Product(size), kWidth), 1}; }

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& result) const {
    if (const std::int64_t offset = cell[1] * kWidth + cell[0]; offset < Product(size)) {
      const Index3 voxel = IndexAt(offset, size);
      if (const Vec3 index = locator.IndexOf(locator.RowOf(voxel), voxel); !HasNaN(index)) {
        const Index3 nearest = locator.target.Nearest(index);
        result.Merge({nearest, nearest});
      }
    }
  }

  Locator locator;
  Index3 size;
};

}  // namespace cudafilters::resampling
