#pragma once

#include "core/base/float3.h"
#include "core/image/interpolation.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

using Int3 = std::array<std::int32_t, 3>;

CUDAFILTERS_HD Int3 ToInt3(const Index3& index) {
  return {static_cast<std::int32_t>(index[0]), static_cast<std::int32_t>(index[1]),
          static_cast<std::int32_t>(index[2])};
}

CUDAFILTERS_HD std::int32_t DenseOffset(const Int3& voxel, const Int3& size) {
  return (voxel[2] * size[1] + voxel[1]) * size[0] + voxel[0];
}

/// What a kernel needs of a `Field`. `Float` is `float` or `const float`.
template <class Float>
struct BasicFieldView {
  /// An interpolated vector, and its derivative along each axis.
  struct Sample {
    Float3 value;
    std::array<Float3, 3> slopes;
  };

  CUDAFILTERS_HD Float3 At(std::int32_t offset) const { return {x[offset], y[offset], z[offset]}; }
  CUDAFILTERS_HD Float3 At(const Int3& voxel) const { return At(DenseOffset(voxel, size)); }

  CUDAFILTERS_HD void Set(const Int3& voxel, const Float3& vector) const {
    const std::int32_t offset = DenseOffset(voxel, size);
    x[offset] = vector.x;
    y[offset] = vector.y;
    z[offset] = vector.z;
  }

  /// Linear, and beyond the grid the nearest edge.
  CUDAFILTERS_HD Sample Interpolate(const Float3& index) const {
    using Taps = LinearTaps<float, std::int32_t>;
    const Taps xs(index.x, size[0]);
    const Taps ys(index.y, size[1]);
    const Taps zs(index.z, size[2]);
    const auto blend = [](const Sample& a, const Sample& b, float t, int axis) {
      const auto slope = [&](int along) {
        return along == axis ? b.value - a.value : a.slopes[along] + t * (b.slopes[along] - a.slopes[along]);
      };
      return Sample{a.value + t * (b.value - a.value), {slope(0), slope(1), slope(2)}};
    };
    const auto inRow = [&](std::int32_t j, std::int32_t k) {
      return blend({At(Int3{xs.lower, j, k}), {}}, {At(Int3{xs.upper, j, k}), {}}, xs.fraction, 0);
    };
    const auto inSlice = [&](std::int32_t k) { return blend(inRow(ys.lower, k), inRow(ys.upper, k), ys.fraction, 1); };
    return blend(inSlice(zs.lower), inSlice(zs.upper), zs.fraction, 2);
  }

  Float* x;
  Float* y;
  Float* z;
  Int3 size;
};

using FieldView = BasicFieldView<const float>;
using MutableFieldView = BasicFieldView<float>;

/// A vector for each voxel of a grid, on one back end, with an array for each component. Displacements are in voxels of
/// that grid, along its axes.
struct Field {
  Field() = default;
  /// Throws `InputError` above `VolumeView::kMaxVoxels`.
  Field(const Executor& executor, const Geometry& geometry);

  FieldView view() const { return ViewFrom(values.data()); }
  MutableFieldView mutableView() { return ViewFrom(values.data()); }

  Geometry grid;
  Buffer<float> values;

 private:
  template <class Float>
  BasicFieldView<Float> ViewFrom(Float* first) const {
    return {first, first + grid.Voxels(), first + 2 * grid.Voxels(), ToInt3(grid.size)};
  }
};

/// The displacements of `chain` at the voxels of `grid`.
Field SampleField(const Executor& executor, const TransformChain& chain, const Geometry& grid);

/// The same displacements on another grid with the same axes.
Field Regrid(const Executor& executor, const Field& field, const Geometry& grid);

/// The margins in which a field can fade to nothing. ITK applies no displacement beyond a field's grid, so only a field
/// that fades is continuous everywhere.
struct Padding {
  Padding(const Executor& executor, const Field& field);

  std::array<int, 6> margins{};  ///< At the low and the high face of x, then of y and of z.
  Geometry grid;                 ///< The field's, with them.
};

Field Padded(const Executor& executor, const Field& field, const Padding& padding);
inline Field Padded(const Executor& executor, const Field& field) {
  return Padded(executor, field, {executor, field});
}

/// The field as a transform of physical points, in host memory that the chain owns.
TransformChain ToChain(const Executor& executor, const Field& field);

/// The same in the executor's memory, after rounding the field so that its file compresses well. A vector moves by at
/// most a hundredth of a voxel, of the field or of `image`. Those whose rounding might fold a cell stay as they are.
TransformChain RoundToChain(const Executor& executor, Field& field, const Geometry& image);

/// What `RoundToChain` has made, in host memory.
TransformChain OnHost(const Executor& executor, const TransformChain& resident);

}  // namespace cudafilters
