#pragma once

#include "core/histogram/samples.h"
#include "core/resampling/field.h"

namespace cudafilters {

/// Samples a moving image where a displacement and then the affine map take a voxel of the fixed grid.
struct Warp {
  VolumeView moving;
  Placement placement;
  float* warped;
  Int3 size;

  /// Returns the function that writes.
  CUDAFILTERS_HD auto operator()(const Int3& voxel, const Float3& displacement) const {
    const Float3 at = ToFloat3(voxel) + displacement;
    const float value = placement.Interpolate(moving, at.x, at.y, at.z).value;
    return [this, voxel, value] { warped[DenseOffset(voxel, size)] = value; };
  }
};

struct WarpByField {
  Warp warp;
  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const { warp(ToInt3(voxel), field.At(ToInt3(voxel)))(); }
};

/// By central differences, in voxels. It is 0 along an axis on which a neighbour is NaN.
CUDAFILTERS_HD Float3 GradientAt(const float* image, const Int3& voxel, const Int3& size) {
  const std::int32_t offset = DenseOffset(voxel, size);
  const auto along = [&](int axis, std::int32_t stride) {
    const float rise =
        image[offset + (voxel[axis] + 1 < size[axis] ? stride : 0)] - image[offset - (voxel[axis] > 0 ? stride : 0)];
    return std::isnan(rise) ? 0 : 0.5F * rise;
  };
  return {along(0, 1), along(1, size[0]), along(2, size[0] * size[1])};
}

/// Where a measure puts its force: minus the gradient of its cost by a small displacement of each voxel, before the
/// field acts.
struct ForceSink {
  MutableFieldView forces;
  float weight;
  std::int32_t earlier;  ///< How many measures have put theirs there. The first replaces what it finds.

  /// Returns the function that writes.
  CUDAFILTERS_HD auto operator()(const Int3& voxel, const Float3& force) const {
    const Float3 sum = weight * force + (earlier > 0 ? forces.At(voxel) : Float3{});
    return [this, voxel, sum] { forces.Set(voxel, sum); };
  }
};

/// Turns the derivative of a cost by a warped value into a force.
struct AddForce {
  const float* warped;
  ForceSink sink;

  CUDAFILTERS_HD auto operator()(const Int3& voxel, float slope) const {
    return sink(voxel, -slope * GradientAt(warped, voxel, sink.forces.size));
  }
};

/// The force of a measure that has one histogram, or one set of moments, for the whole image. `slope(fixed, warped)` is
/// the derivative of one voxel's negative log-likelihood by its warped value, so that all such measures pull alike.
template <class Slope>
struct AddGlobalForce {
  const float* fixed;
  Slope slope;
  AddForce add;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const float f = fixed[DenseOffset(voxel, add.sink.forces.size)];
    const float w = add.warped[DenseOffset(voxel, add.sink.forces.size)];
    const float own = slope(f, w);
    add(voxel, std::isnan(f + w) ? 0 : own)();
  }
};

}  // namespace cudafilters
