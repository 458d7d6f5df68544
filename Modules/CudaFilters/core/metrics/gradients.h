#pragma once

#include "core/convolution/deriche.h"
#include "core/image/resident_image.h"
#include "core/metrics/lookup.h"

// ITK's two ways to the moving image's gradient. `At` gives it at an index that is inside, short of a constant matrix.

namespace cudafilters::metrics {

/// The gap keeps the planes of a 256³ image out of each other's cache sets.
inline std::int64_t PlaneStride(const Geometry& geometry) {
  return geometry.Voxels() + 544;
}

/// One plane after another: along each axis of the grid, the derivative of a recursive Gaussian whose sigma is the
/// largest spacing, times that sigma. Voxels that are not finite count as 0.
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
      out[Offset({i, u, v}, outStrides)] = static_cast<float>(forward.Next(filter, sample(i)));
    }
    convolution::Sweep<double> backward(filter, sample(size[0] - 1));
    for (std::int64_t i = size[0] - 1; i >= 0; --i) {
      out[Offset({i, u, v}, outStrides)] -= static_cast<float>(backward.Next(filter, sample(i)));
    }
  }

  Values in;
  float* out;
  Index3 size;  ///< Like the strides, with the lines' axis first.
  Index3 inStrides;
  Index3 outStrides;
  convolution::Deriche filter;
};

/// The matrix is the image's direction.
struct SmoothedGradient {
  template <class EndsAreInside>
  CUDAFILTERS_HD Vec3 At(const Vec3& index, const EndsAreInside& /*unused*/) const {
    const Cell<float> cell = lattice.CellAt<float>(index);
    return {{cell.Blend(planes), cell.Blend(planes + stride),
             lattice.dimension == 3 ? cell.Blend(planes + 2 * stride) : 0}};
  }

  const float* planes;
  std::int64_t stride;
  Lattice lattice;
};

/// Differences between points half a spacing either way along each *physical* axis. The matrix divides by the spacing.
template <class T>
struct CentralGradient {
  /// Near the rim it asks `endsAreInside(axis)`, and the component is 0 if they are not, or if it is not finite.
  template <class EndsAreInside>
  CUDAFILTERS_HD Vec3 At(const Vec3& index, const EndsAreInside& endsAreInside) const {
    // Measured from a voxel nearby, positions keep their precision in float.
    const T* origin = image;
    std::array<T, 3> position{};
    std::array<T, 3> low{};
    std::array<T, 3> high{};
    for (int axis = 0; axis < 3; ++axis) {
      const int whole = static_cast<int>(index[axis]);
      origin += whole * lattice.strides[axis];
      position[axis] = static_cast<T>(index[axis] - whole);
      low[axis] = static_cast<T>(-whole);
      high[axis] = low[axis] + last[axis];
    }
    const auto tapAt = [&](int axis, T shift) {
      const T clamped = std::min(std::max(position[axis] + shift, low[axis]), high[axis]);
      const T lower = std::floor(clamped);
      return std::pair(static_cast<int>(lower), clamped - lower);
    };
    // Unless the image is oblique, a step along one axis leaves the taps along the others as they are.
    const std::array<std::pair<int, T>, 3> unmoved{tapAt(0, 0), tapAt(1, 0), tapAt(2, 0)};
    const auto valueAt = [&](int physicalAxis, T sign, bool moveAll) {
      Cell<T> cell;
      for (int axis = 0; axis < 3; ++axis) {
        const std::pair<int, T> tap =
            moveAll || axis == physicalAxis ? tapAt(axis, sign * halfSteps[physicalAxis][axis]) : unmoved[axis];
        cell.Set(axis, tap.first, tap.second, lattice.strides[axis]);
      }
      return cell.Blend(origin);
    };
    const bool deep = lattice.Depth(index) > reach;
    const auto along = [&](int axis) -> T {
      if (axis >= lattice.dimension || !(deep || endsAreInside(axis))) {
        return 0;
      }
      const T difference = oblique ? valueAt(axis, 1, true) - valueAt(axis, -1, true)
                                   : valueAt(axis, 1, false) - valueAt(axis, -1, false);
      return std::isfinite(difference) ? difference : 0;
    };
    return {{along(0), along(1), along(2)}};
  }

  const T* image;
  Lattice lattice;
  std::array<T, 3> last;
  std::array<std::array<T, 3>, 3> halfSteps;  ///< For each physical axis, in voxels.
  double reach;                               ///< More than any entry of those.
  bool oblique;                               ///< Whether any entry off their diagonal is not 0.
};

}  // namespace cudafilters::metrics
