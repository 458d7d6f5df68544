#pragma once

#include "core/convolution/deriche.h"
#include "core/image/resident_image.h"
#include "core/itk_v4/lookup.h"

// ITK's two ways to the moving image's gradient. `At` gives it at an index that is inside, short of a constant matrix.

namespace cudafilters::metrics {

/// The gap keeps the planes of a 256³ image out of each other's cache sets.
inline std::int64_t PlaneStride(const Geometry& geometry) {
  return geometry.Voxels() + 544;
}

/// One plane after another: along each axis of the grid, the derivative of a recursive Gaussian whose sigma is the
/// largest spacing, times that sigma. It rounds where ITK does. Voxels that are not finite count as 0.
Buffer<float> GaussianGradient(const Executor& executor, const Pixels& pixels, const Geometry& geometry);

/// The first of those passes, along line i. Its filter is odd, and its `centre` takes away each sweep's mean level.
struct DifferentiateLine {
  CUDAFILTERS_HD void operator()(std::int64_t line) const {
    const std::int64_t u = line % size[1];
    const std::int64_t v = line / size[1];
    const auto sample = [&](std::int64_t i) {
      const double value = in.Load(Offset({i, u, v}, inStrides));
      return std::isfinite(value) ? value : 0;
    };
    convolution::Sweep<double> forward(filter, sample(0));
    for (std::int64_t i = 0; i < size[0]; ++i) {
      halves[Offset({i, u, v}, outStrides)] = forward.Next(filter, sample(i));
    }
    convolution::Sweep<double> backward(filter, sample(size[0] - 1));
    for (std::int64_t i = size[0] - 1; i >= 0; --i) {
      const std::int64_t at = Offset({i, u, v}, outStrides);
      out[at] = static_cast<float>(halves[at] - backward.Next(filter, sample(i)));
    }
  }

  Values in;
  double* halves;  ///< Scratch, laid out as `out`.
  float* out;
  Index3 size;  ///< Like the strides, with the lines' axis first.
  Index3 inStrides;
  Index3 outStrides;
  convolution::Deriche filter;
};

/// The last of those passes.
struct DivideBySpacing {
  CUDAFILTERS_HD void operator()(std::int64_t i) const { out[i] = static_cast<float>(in[i] / spacing); }

  const float* in;
  double spacing;
  float* out;
};

/// The matrix is the image's direction.
struct SmoothedGradient {
  template <class EndsAreInside>
  CUDAFILTERS_HD Vec3 At(const Vec3& index, const EndsAreInside& /*unused*/) const {
    const Cell cell = lattice.CellAt(index);
    return {{cell.Blend(planes), cell.Blend(planes + stride),
             lattice.dimension == 3 ? cell.Blend(planes + 2 * stride) : 0}};
  }

  const float* planes;
  std::int64_t stride;
  Lattice lattice;
};

/// Clamps to between 0 and `most`. By value, because `std::min` of a member sends a kernel through local memory.
template <class Number>
CUDAFILTERS_HD Number UpTo(Number number, Number most) {
  return number < 0 ? 0 : (most < number ? most : number);
}

/// Differences between points half a spacing either way along each *physical* axis. The matrix divides by the spacing.
template <class T>
struct CentralGradient {
  /// Near the rim it asks `endsAreInside(axis)`, and the component is 0 if they are not, or if it is not finite.
  template <class EndsAreInside>
  CUDAFILTERS_HD Vec3 At(const Vec3& index, const EndsAreInside& endsAreInside) const {
    std::array<double, 3> differences = oblique ? std::array<double, 3>{} : AlongGrid(index);
    if (oblique || !std::isfinite(differences[0] + differences[1] + differences[2])) {
      differences = AlongSteps(index);
    }
    const bool deep = lattice.Depth(index) > reach;
    const auto along = [&](int axis) -> double {
      const bool defined = axis < lattice.dimension && (deep || endsAreInside(axis));
      return defined && std::isfinite(differences[axis]) ? differences[axis] : 0;
    };
    return {{along(0), along(1), along(2)}};
  }

  /// When the steps are half a voxel along the grid, the six ends share 20 voxels: the index's cell, and on each axis
  /// the four beyond its nearer face. Unlike `AlongSteps`, this reads voxels of weight 0.
  CUDAFILTERS_HD std::array<double, 3> AlongGrid(const Vec3& index) const {
    std::array<std::array<int, 3>, 3> offsets{};  // For each axis: of the lower face, the upper one, and beyond.
    std::array<double, 3> fractions{};
    for (int axis = 0; axis < 3; ++axis) {
      const double lower = std::floor(index[axis]);
      const int whole = static_cast<int>(lower);
      fractions[axis] = index[axis] - lower;
      const auto at = [&](int i) { return UpTo(i, lattice.last[axis]) * lattice.strides[axis]; };
      offsets[axis] = {at(whole), at(whole + 1), at(2 * fractions[axis] < 1 ? whole - 1 : whole + 2)};
    }
    const auto mix = [](double lower, double upper, double fraction) { return lower + (upper - lower) * fraction; };
    const auto along = [&](int axis, int u, int v) {
      const auto face = [&](int which) {
        // The terms come in one order for every axis, so that the compiler sees which voxels the faces share.
        const auto voxel = [&](int i, int j) {
          const auto term = [&](int of) { return offsets[of][of == axis ? which : (of == u ? i : j)]; };
          return image[term(2) + term(1) + term(0)];
        };
        const auto row = [&](int j) { return mix(voxel(0, j), voxel(1, j), fractions[u]); };
        return mix(row(0), row(1), fractions[v]);
      };
      const double lower = face(0);
      const double upper = face(1);
      const double beyond = face(2);
      const double offCentre = fractions[axis] - 0.5;
      return 2 * halfSteps[axis][axis] *
             mix(upper - lower, offCentre < 0 ? lower - beyond : beyond - upper, std::abs(offCentre));
    };
    return {along(0, 1, 2), along(1, 0, 2), along(2, 0, 1)};
  }

  CUDAFILTERS_HD std::array<double, 3> AlongSteps(const Vec3& index) const {
    const auto valueAt = [&](int physicalAxis, double sign) {
      Cell cell;
      for (int axis = 0; axis < 3; ++axis) {
        const double clamped = UpTo(index[axis] + sign * halfSteps[physicalAxis][axis], last[axis]);
        const double lower = std::floor(clamped);
        cell.Set(axis, static_cast<int>(lower), clamped - lower, lattice.strides[axis]);
      }
      return cell.Blend(image);
    };
    const auto along = [&](int axis) { return axis < lattice.dimension ? valueAt(axis, 1) - valueAt(axis, -1) : 0; };
    return {along(0), along(1), along(2)};
  }

  const T* image;
  Lattice lattice;
  std::array<double, 3> last;
  std::array<std::array<double, 3>, 3> halfSteps;  ///< For each physical axis, in voxels.
  double reach;                                    ///< More than any entry of those.
  bool oblique;                                    ///< Whether any entry off their diagonal is not 0.
};

}  // namespace cudafilters::metrics
