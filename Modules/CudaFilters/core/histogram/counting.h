#pragma once

#include <array>
#include <cmath>

#include "core/base/extremes.h"
#include "core/histogram/bin_finder.h"
#include "core/image/image_view.h"

namespace cudafilters {

/// The most voxels that a launcher takes, so that its own counters and offsets fit in 32 bits.
constexpr std::int64_t kMostTileVoxels = std::int64_t{1} << 28;

/// The same voxels of one or two images and perhaps a mask, in the executor's memory.
struct VoxelTile {
  Index3 size{};
  int images = 1;
  std::array<Pixels, 2> values{};
  Pixels mask{};  ///< Its data is null if there is none.

  CUDAFILTERS_HD bool MaskedOut(const Index3& index) const {
    return mask.data != nullptr && !IsInMask(mask.Load(index));
  }

  /// The tile as a single row, if nothing in it has gaps.
  VoxelTile Flattened() const {
    const auto dense = [&](const Pixels& pixels) {
      bool same = true;
      for (int axis = 0; axis < 3; ++axis) {
        same = same && (size[axis] == 1 || pixels.strides[axis] == DenseStrides(size)[axis]);
      }
      return same || pixels.data == nullptr;
    };
    VoxelTile flat = *this;
    if (dense(values[0]) && dense(values[1]) && dense(mask)) {
      flat.size = {Product(size), 1, 1};
      flat.values[0].strides = flat.values[1].strides = flat.mask.strides = {1, 0, 0};
    }
    return flat;
  }
};

/// Gives every voxel a counter, called its slot: its position, or its two positions with the second running fastest.
/// Two more slots follow for the voxels that have none.
struct SlotLayout {
  std::array<BinAxis, 2> axes{};
  int columns = 1;  ///< The second image's positions.
  int nonFinite = 0;

  explicit SlotLayout(const BinAxis& axis) : axes{axis, {}}, nonFinite(axis.Positions()) {}
  SlotLayout(const BinAxis& first, const BinAxis& second)
      : axes{first, second}, columns(second.Positions()), nonFinite(first.Positions() * columns) {}

  CUDAFILTERS_HD int MaskedOut() const { return nonFinite + 1; }
  CUDAFILTERS_HD int Slots() const { return nonFinite + 2; }
};

/// The pixel of an 8-bit type whose bits are `byte`.
CUDAFILTERS_HD double ValueOfByte(int byte, PixelType type) {
  return type == PixelType::Int8 && byte >= 128 ? byte - 256 : byte;
}

/// Adds the tile's voxels to `layout.Slots()` counts.
void AddCounts(const Host& host, const VoxelTile& tile, const SlotLayout& layout, std::uint64_t* counts);
void AddCounts(const Cuda& cuda, const VoxelTile& tile, const SlotLayout& layout, std::uint64_t* counts);

/// The least and the greatest finite value of one of the tile's images, inside its mask. `low` is above `high` if there
/// is none.
Extremes FindExtremes(const Host& host, const VoxelTile& tile, int image);
Extremes FindExtremes(const Cuda& cuda, const VoxelTile& tile, int image);

}  // namespace cudafilters
