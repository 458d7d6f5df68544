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

CUDAFILTERS_HD double LengthInVoxels(const Vec3& vector, const Vec3& spacing) {
  return Norm({{vector[0] / spacing[0], vector[1] / spacing[1], vector[2] / spacing[2]}});
}

/// The faces at which SyN holds a field at 0. As in ITK, the far ones move inward if the region does not start at 0.
CUDAFILTERS_HD bool IsOnFace(const Geometry& grid, const Index3& voxel) {
  const auto along = [&](int axis) {
    return voxel[axis] == 0 || voxel[axis] == grid.size[axis] - 2 * grid.start[axis] - 1;
  };
  return along(0) || along(1) || (grid.dimension == 3 && along(2));
}

struct MeasureShifts {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    lengths.Add(Norm(points.Mapped(voxel) - before.Load(points.Number(voxel))));
  }

  Points points;
  Vectors before;
};

/// Mixes some of the original into a smoothed field, and zeroes its faces.
struct FinishSmoothing {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    const std::int64_t i = Offset(voxel, DenseStrides(grid.size));
    const Vec3 own = resampling::LoadVector(original, Offset(voxel, original.strides));
    const Vec3 mixed = smoothedShare * smoothed.Load(i) + (1 - smoothedShare) * own;
    const Vec3 vector = zeroFaces && IsOnFace(grid, voxel) ? Vec3{} : mixed;
    smoothed.Store(i, vector);
    lengths.Add(LengthInVoxels(vector, grid.spacing));
  }

  Geometry grid;
  Pixels original;
  Vectors smoothed;
  double smoothedShare;
  bool zeroFaces;
};

/// Sets each vector to a multiple of one in `from`, or to 0 without it.
struct ScaleVectors {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    to.Store(Offset(voxel, DenseStrides(size)),
             from.data != nullptr ? scale * resampling::LoadVector(from, Offset(voxel, from.strides)) : Vec3{});
  }

  Index3 size;
  Pixels from;
  Vectors to;
  double scale;
};

/// How far each voxel ends from itself, after the estimated inverse and then the field.
struct FindResiduals {
  using Result = Lengths;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Lengths& lengths) const {
    const std::int64_t i = points.Number(voxel);
    const Vec3 start = points.Mapped(voxel);
    const Vec3 moved = start + inverse.Load(i);
    const Vec3 residual = moved + field.Displacement(moved) - start;
    residuals.Store(i, residual);
    lengths.Add(LengthInVoxels(residual, spacing));
  }

  Points points;
  resampling::Step field;
  Vec3 spacing;
  Vectors inverse;
  Vectors residuals;
};

/// Takes `rate` times each residual away, after shortening it to at most `limit` voxels.
struct ImproveInverse {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int64_t i = Offset(voxel, DenseStrides(grid.size));
    const Vec3 residual = residuals.Load(i);
    const double length = LengthInVoxels(residual, grid.spacing);
    const Vec3 step = rate * ((length > limit ? limit / length : 1) * residual);
    inverse.Store(i, IsOnFace(grid, voxel) ? Vec3{} : inverse.Load(i) - step);
  }

  Geometry grid;
  Vectors inverse;
  Vectors residuals;
  double rate;
  double limit;
};

}  // namespace cudafilters::metrics
