#pragma once

#include <array>
#include <cstdint>

#include "core/base/portability.h"

namespace cudafilters {

/// A size, an index or a set of strides, with x first.
using Index3 = std::array<std::int64_t, 3>;

CUDAFILTERS_HD std::int64_t Product(const Index3& size) {
  return size[0] * size[1] * size[2];
}

CUDAFILTERS_HD std::int64_t DivideUp(std::int64_t count, std::int64_t unit) {
  return (count + unit - 1) / unit;
}

/// The strides of an image stored without gaps, x fastest.
CUDAFILTERS_HD Index3 DenseStrides(const Index3& size, int components = 1) {
  return {components, components * size[0], components * size[0] * size[1]};
}

CUDAFILTERS_HD std::int64_t Offset(const Index3& index, const Index3& strides) {
  return index[0] * strides[0] + index[1] * strides[1] + index[2] * strides[2];
}

/// The entry of `axis`, and then the other two in their order.
inline Index3 WithAxisFirst(const Index3& entries, int axis) {
  return {entries[axis], entries[axis == 0 ? 1 : 0], entries[axis == 2 ? 1 : 2]};
}

/// The index of the voxel at `offset` in a dense image.
CUDAFILTERS_HD Index3 IndexAt(std::int64_t offset, const Index3& size) {
  const std::int64_t row = offset / size[0];
  return {offset % size[0], row % size[1], row / size[1]};
}

}  // namespace cudafilters
