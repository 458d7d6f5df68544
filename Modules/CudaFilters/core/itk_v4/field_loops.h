#pragma once

#include "core/itk_v4/lookup.h"

// Loops over a vector at each voxel of a grid.

namespace cudafilters::metrics {

struct Lengths {
  CUDAFILTERS_HD void Add(double length) { Merge({length, length}); }
  CUDAFILTERS_HD void Merge(const Lengths& other) {
    sum += other.sum;
    largest = std::max(largest, other.largest);
  }

  double sum = 0;
  double largest = 0;
};

struct MeasureShifts {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    lengths.Add(Norm(points.Mapped(voxel) - before.Load(points.Number(voxel))));
  }

  Points points;
  Vectors before;
};

/// Dense vectors of two or three float or double components.
struct FieldVectors {
  CUDAFILTERS_HD Vec3 Load(std::int64_t i) const {
    const auto load = [&](const auto* at) { return Vec3{{at[0], at[1], components == 3 ? at[2] : 0}}; };
    return isFloat ? load(static_cast<const float*>(data) + i * components)
                   : load(static_cast<const double*>(data) + i * components);
  }
  CUDAFILTERS_HD void Store(std::int64_t i, const Vec3& vector) const {
    const auto store = [&](auto* at) {
      using T = std::remove_pointer_t<decltype(at)>;
      at[0] = static_cast<T>(vector[0]);
      at[1] = static_cast<T>(vector[1]);
      if (components == 3) {
        at[2] = static_cast<T>(vector[2]);
      }
    };
    isFloat ? store(static_cast<float*>(data) + i * components) : store(static_cast<double*>(data) + i * components);
  }

  void* data = nullptr;
  bool isFloat = false;
  int components = 3;
};

CUDAFILTERS_HD Vec3 Times(const Vec3& a, const Vec3& b) {
  return {{a[0] * b[0], a[1] * b[1], a[2] * b[2]}};
}

/// What the loops need of the grid that their fields share.
struct FieldGrid {
  explicit FieldGrid(const Geometry& geometry)
      : size(geometry.size),
        lattice(geometry, DenseStrides(size)),
        toIndex(Grid(geometry).toIndex),
        perSpacing{{1 / geometry.spacing[0], 1 / geometry.spacing[1], 1 / geometry.spacing[2]}} {
    for (int axis = 0; axis < 3; ++axis) {
      farFaces[axis] = size[axis] - 2 * geometry.start[axis] - 1;
    }
  }

  CUDAFILTERS_HD std::int64_t Number(const Index3& voxel) const { return Offset(voxel, DenseStrides(size)); }
  CUDAFILTERS_HD double LengthInVoxels(const Vec3& vector) const { return Norm(Times(vector, perSpacing)); }

  /// The faces at which SyN holds a field at 0.
  CUDAFILTERS_HD bool IsOnFace(const Index3& voxel) const {
    const auto along = [&](int axis) { return voxel[axis] == 0 || voxel[axis] == farFaces[axis]; };
    return along(0) || along(1) || (lattice.dimension == 3 && along(2));
  }

  /// Linear interpolation, which gives 0 from half a voxel past the edge.
  CUDAFILTERS_HD Vec3 Interpolate(const FieldVectors& field, const Vec3& index) const {
    if (!(lattice.Depth(index) >= 0)) {
      return {};
    }
    const Cell cell = lattice.CellAt(index);
    const auto mix = [&](int axis, const Vec3& lower, const Vec3& upper) {
      return lower + cell.fractions[axis] * (upper - lower);
    };
    const auto row = [&](int at) { return mix(0, field.Load(at), field.Load(at + cell.steps[0])); };
    const auto slice = [&](int at) { return mix(1, row(at), row(at + cell.steps[1])); };
    return mix(2, slice(cell.offset), slice(cell.offset + cell.steps[2]));
  }

  /// A voxel's displacement by `first`, and then by `scale` times `second`.
  CUDAFILTERS_HD Vec3 Composed(const Index3& voxel, const FieldVectors& first, const FieldVectors& second,
                               double scale = 1) const {
    const Vec3 shift = first.Load(Number(voxel));
    return shift + scale * Interpolate(second, ToVec3(voxel) + toIndex * shift);
  }

  Index3 size;
  Lattice lattice;
  Mat3 toIndex;
  Vec3 perSpacing;
  Index3 farFaces{};  ///< As in ITK, they move inward if the region does not start at 0.
};

/// Filters along one axis with a symmetric kernel, and repeats the edge.
struct SmoothVectors {
  CUDAFILTERS_HD Vec3 At(const Index3& voxel) const {
    const auto along = [&](const Index3& of) { return axis == 0 ? of[0] : (axis == 1 ? of[1] : of[2]); };
    const std::int64_t i = Offset(voxel, DenseStrides(size));
    const std::int64_t stride = along(DenseStrides(size));
    const std::int64_t before = along(voxel);
    const std::int64_t after = along(size) - 1 - before;
    Vec3 sum = weights[0] * in.Load(i);
    for (int tap = 1; tap <= radius; ++tap) {
      sum = sum + weights[tap] * (in.Load(i - (tap < before ? tap : before) * stride) +
                                  in.Load(i + (tap < after ? tap : after) * stride));
    }
    return sum;
  }
  CUDAFILTERS_HD void operator()(const Index3& voxel) const { out.Store(Offset(voxel, DenseStrides(size)), At(voxel)); }

  Index3 size;
  int axis;
  const double* weights;  ///< From the centre outward.
  int radius;
  FieldVectors in;
  FieldVectors out;
};

/// The last pass of smoothing. Its output holds the original, some of which is mixed in.
struct FinishSmoothing {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    const std::int64_t i = grid.Number(voxel);
    Vec3 vector = smoothedShare * pass.At(voxel);
    if (smoothedShare != 1) {
      vector = vector + (1 - smoothedShare) * pass.out.Load(i);
    }
    vector = zeroFaces && grid.IsOnFace(voxel) ? Vec3{} : Times(vector, axisWeights);
    pass.out.Store(i, vector);
    lengths.Add(grid.LengthInVoxels(vector));
  }

  FieldGrid grid;
  SmoothVectors pass;
  double smoothedShare;
  bool zeroFaces;
  Vec3 axisWeights;
};

/// Sets each vector to a multiple of itself plus one of another field's, and sums their squared lengths.
struct MixVectors {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& squares) const {
    const std::int64_t i = Offset(voxel, DenseStrides(size));
    const Vec3 vector = ownShare * own.Load(i) + otherShare * other.Load(i);
    own.Store(i, vector);
    squares.Add(Dot(vector, vector));
  }

  Index3 size;
  FieldVectors own;
  double ownShare;
  FieldVectors other;
  double otherShare;
};

/// `out` may be `first`.
struct ComposeVectors {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    out.Store(grid.Number(voxel), grid.Composed(voxel, first, second, scale));
  }

  FieldGrid grid;
  FieldVectors first;
  FieldVectors second;
  double scale;
  FieldVectors out;
};

struct RegridVectors {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    out.Store(Offset(voxel, DenseStrides(size)), from.Interpolate(in, toIndex(ToVec3(voxel))));
  }

  Index3 size;
  Affine toIndex;
  FieldGrid from;
  FieldVectors in;
  FieldVectors out;
};

/// How far each voxel ends from itself, after the estimated inverse and then the field.
struct FindResiduals {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    const Vec3 residual = grid.Composed(voxel, inverse, field);
    residuals.Store(grid.Number(voxel), residual);
    lengths.Add(grid.LengthInVoxels(residual));
  }

  FieldGrid grid;
  FieldVectors field;
  FieldVectors inverse;
  FieldVectors residuals;
};

/// Takes `rate` times each residual away, after shortening it to at most `limit` voxels.
struct ImproveInverse {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int64_t i = grid.Number(voxel);
    const Vec3 residual = residuals.Load(i);
    const double length = grid.LengthInVoxels(residual);
    const Vec3 step = rate * ((length > limit ? limit / length : 1) * residual);
    inverse.Store(i, grid.IsOnFace(voxel) ? Vec3{} : inverse.Load(i) - step);
  }

  FieldGrid grid;
  FieldVectors inverse;
  FieldVectors residuals;
  double rate;
  double limit;
};

}  // namespace cudafilters::metrics
