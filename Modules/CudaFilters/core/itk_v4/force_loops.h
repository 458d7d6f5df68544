#pragma once

#include "core/base/launch.h"
#include "core/itk_v4/gradients.h"
#include "core/itk_v4/mattes.h"

// Every metric's force is a factor times the moving image's gradient. These loops form it, and sum it for a transform.

namespace cudafilters::metrics {

/// The factor at each point, short of a constant. It is 0 at one that is not valid.
struct Factors {
  CUDAFILTERS_HD double At(std::int64_t i) const {
    if (stored != nullptr) {
      return stored[i];
    }
    const double m = moving.Load(i);
    if (logRatios != nullptr) {
      const int row = bins.rows[i];
      return bins.Covers(m) ? bins.Slope(row, m, logRatios) : 0;
    }
    const double factor =
        differences ? DifferenceAt(fixed, moving, i) : fixed.Load(i) - fixedCentre - slope * (m - movingCentre);
    return std::isnan(m) ? 0 : factor;
  }

  Values fixed;
  Values moving;
  const double* stored = nullptr;     ///< Neighbourhood correlation.
  const double* logRatios = nullptr;  ///< With `bins`, Mattes.
  MattesBins bins{};
  bool differences = false;  ///< Mean squares.
  double fixedCentre = 0;    ///< With the next two, correlation.
  double movingCentre = 0;
  double slope = 1;
};

/// The sums of force, and of force times each of a point's `Coordinates`.
struct Moments {
  CUDAFILTERS_HD void Add(const Vec3& force, const Vec3& at) {
    for (int axis = 0; axis < 3; ++axis) {
      sums[axis] = sums[axis] + at[axis] * force;
    }
    sums[3] = sums[3] + force;
  }
  CUDAFILTERS_HD void Merge(const Moments& other) {
    for (int i = 0; i < 4; ++i) {
      sums[i] = sums[i] + other.sums[i];
    }
    doubted |= other.doubted;
  }

  std::array<Vec3, 4> sums{};
  std::int64_t doubted = 0;  ///< 0 or 1. A `bool` would leave padding, which is copied without being set.
};

template <class Gradient>
struct SumMomentsByShortcut {
  using Result = Moments;

  CUDAFILTERS_HD double FactorAt(const Index3& cell) const {
    const std::int64_t i = points.Number(cell);
    return i < points.count ? factors.At(i) : 0;
  }

  CUDAFILTERS_HD void operator()(const Index3& cell, Moments& moments) const {
    if (const double factor = FactorAt(cell); factor != 0) {
      const Vec3 at = points.Coordinates(cell);
      moments.Add(factor * GradientAt(at, moments.doubted), at);
    }
  }

  template <class Flag>
  CUDAFILTERS_HD Vec3 GradientAt(const Vec3& at, Flag& doubted) const {
    const Vec3 index = shortcut.toIndex(at);
    const auto endsAreInside = [&](int axis) {
      const Lattice& lattice = gradient.lattice;
      const double depth = std::min(lattice.Depth(index + halfSteps[axis]), lattice.Depth(index - halfSteps[axis]));
      doubted |= std::abs(depth) <= shortcut.doubt;
      return depth > 0;
    };
    return gradient.At(index, endsAreInside);
  }

  Points points;
  Factors factors;
  Gradient gradient;
  Shortcut shortcut;
  Mat3 halfSteps;  ///< A row for each physical axis, in voxels.
};

template <class Gradient>
Moments ReduceMoments(const Host& host, const SumMomentsByShortcut<Gradient>& op) {
  return ReduceVoxels(host, op.points.shape, op);
}
template <class Gradient>
Moments ReduceMoments(const Cuda& cuda, const SumMomentsByShortcut<Gradient>& op);

/// Whether both ends of a central difference along a physical axis are in the image, with ITK's rounding.
CUDAFILTERS_HD bool HasBothEnds(const Grid& grid, const Vec3& spacing, const Vec3& point, int axis) {
  Vec3 step;
  step[axis] = 0.5 * spacing[axis];
  return grid.Contains(grid.IndexOf(point - step)) && grid.Contains(grid.IndexOf(point + step));
}

/// Replaces each mapped point by its force.
template <class Gradient>
struct StoreForces {
  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const double factor = factors.At(i);
    if (factor == 0) {
      return vectors.Store(i, {});
    }
    const Vec3 point = vectors.Load(i);
    const auto endsAreInside = [&](int axis) { return HasBothEnds(grid, spacing, point, axis); };
    vectors.Store(i, factor * (toForce * gradient.At(grid.IndexOf(point) - grid.start, endsAreInside)));
  }

  Vectors vectors;
  Factors factors;
  Gradient gradient;
  Grid grid;
  Vec3 spacing;
  Mat3 toForce;
};

/// The moments of stored forces, and the sum of their sizes.
struct SumForces {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      moments.Merge(other.moments);
      size += other.size;
    }

    Moments moments;
    double size = 0;
  };

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& result) const {
    if (const std::int64_t i = points.Number(cell); i < points.count) {
      const Vec3 force = forces.Load(i);
      if (const double size = std::abs(force[0]) + std::abs(force[1]) + std::abs(force[2]); size != 0) {
        result.moments.Add(force, points.Coordinates(cell));
        result.size += size;
      }
    }
  }

  Points points;
  Vectors forces;
};

}  // namespace cudafilters::metrics
