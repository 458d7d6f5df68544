#pragma once

#include "core/image/image_view.h"

namespace cudafilters {

template <class Data>
std::size_t DenseBytes(const BasicImageView<Data>& view) {
  return view.geometry.Voxels() * view.pixels.components * SizeOf(view.pixels.type);
}

/// The view's kind of pixels, without gaps, at `data`.
template <class To, class Data>
BasicPixels<To> DenseAt(To* data, const BasicImageView<Data>& view) {
  return {data, view.pixels.type, DenseStrides(view.geometry.size, view.pixels.components), view.pixels.components};
}

/// The stride along an axis of one voxel is never used.
template <class Data>
bool IsDense(const BasicImageView<Data>& view) {
  const Index3 dense = DenseStrides(view.geometry.size, view.pixels.components);
  const auto matches = [&](int axis) {
    return view.geometry.size[axis] == 1 || view.pixels.strides[axis] == dense[axis];
  };
  return matches(0) && matches(1) && matches(2);
}

}  // namespace cudafilters
