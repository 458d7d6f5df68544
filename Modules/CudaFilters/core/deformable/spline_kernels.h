#pragma once

#include "core/deformable/adam.h"

namespace cudafilters {

/// Multiplies each line of a field along one axis by a banded matrix.
struct ApplyBand {
  FieldView input;
  int axis;
  int taps;
  const std::int32_t* firstTaps;  ///< For each output position.
  const float* weights;           ///< `taps` for each output position.
  Float3 scales;
  MutableFieldView output;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const std::int32_t position = axis == 0 ? voxel[0] : axis == 1 ? voxel[1] : voxel[2];
    const std::int32_t stride = axis == 0 ? 1 : axis == 1 ? input.size[0] : input.size[0] * input.size[1];
    const std::int32_t first = DenseOffset(voxel, input.size) + (firstTaps[position] - position) * stride;
    Float3 sum;
    for (int tap = 0; tap < taps; ++tap) {
      sum = sum + weights[position * taps + tap] * input.At(first + tap * stride);
    }
    output.Set(voxel, Scaled(sum, scales));
  }
};

/// Half the gradient, by one control point, of the thin-plate energy of the control grid: the sum of its squared second
/// differences. Affine motion costs nothing.
CUDAFILTERS_HD Float3 BendingSlope(const FieldView& controls, const Int3& node) {
  const Int3 strides{1, controls.size[0], controls.size[0] * controls.size[1]};
  const auto at = [&](std::int32_t shift) { return controls.At(DenseOffset(node, controls.size) + shift); };
  const auto has = [&](int axis, int steps) {
    return node[axis] + steps >= 0 && node[axis] + steps < controls.size[axis];
  };
  Float3 slope;
  for (int a = 0; a < 3; ++a) {
    for (int i = -1; i <= 1; ++i) {
      if (has(a, i - 1) && has(a, i + 1)) {
        const Float3 curve = at((i - 1) * strides[a]) - 2 * at(i * strides[a]) + at((i + 1) * strides[a]);
        slope = slope + (i == 0 ? -2.0F : 1.0F) * curve;
      }
      for (int b = a + 1; b < 3 && i != 0; ++b) {
        for (int j = -1; j <= 1; j += 2) {
          if (has(a, i) && has(b, j)) {
            slope = slope + 2 * (at(0) - at(i * strides[a]) - at(j * strides[b]) + at(i * strides[a] + j * strides[b]));
          }
        }
      }
    }
  }
  return slope;
}

/// Brings a field back to its trend, except where the two lie far apart.
struct KeepLargeDepartures {
  FieldView trend;
  Float3 scales;  ///< From voxels to the distance at which half of a departure is kept.
  MutableFieldView field;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const Float3 departure = field.At(voxel) - trend.At(voxel);
    const float square = Dot(Scaled(departure, scales), Scaled(departure, scales));
    field.Set(voxel, trend.At(voxel) + (square * square / (1 + square * square)) * departure);
  }
};

struct MoveControl {
  FieldView controls;
  FieldView forces;
  float stiffness;
  AdamStep adam;
  MutableFieldView moved;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 node = ToInt3(index);
    const AdamStep::Moments moments = adam.After(node, forces.At(node) - stiffness * BendingSlope(controls, node));
    moved.Set(node, controls.At(node) + adam.Step(moments));
    adam.Keep(node, moments);
  }
};

}  // namespace cudafilters
