#pragma once

#include "core/histogram/counting.h"

// A source cuts a tile into items. `Load(i)` fetches one, and `Visit(item, add)` calls `add` with the slot of each of
// its voxels. They are apart so that a kernel can have several loads under way while it counts.
// `ForEachFinder` reaches the finders whose thresholds are worth a copy in shared memory.

namespace cudafilters {

constexpr int kPacketBytes = 16;

template <class T>
struct alignas(kPacketBytes) Packet {
  static constexpr int kSize = kPacketBytes / sizeof(T);
  T values[kSize];

  /// Pixels are read once, so they should not push the thresholds out of the cache.
  __device__ static Packet Load(const void* data, int i) {
    const uint4 bits = __ldcs(static_cast<const uint4*>(data) + i);
    Packet packet;
    memcpy(&packet, &bits, sizeof(packet));
    return packet;
  }
};

/// One unmasked image without gaps, with even bins.
template <class T, class Real>
struct PackedSource {
  static constexpr int kVoxels = Packet<T>::kSize;
  static constexpr int kDepth = 4;
  const void* data;
  BinFinder<Real> finder;
  int nonFinite;

  template <class Action>
  CUDAFILTERS_HD void ForEachFinder(Action& action) {
    action(finder);
  }
  __device__ Packet<T> Load(int i) const { return Packet<T>::Load(data, i); }
  template <class Add>
  __device__ void Visit(const Packet<T>& packet, const Add& add) const {
    int slots[kVoxels];
#pragma unroll
    for (int i = 0; i < kVoxels; ++i) {
      const auto value = static_cast<Real>(packet.values[i]);
      const int position = finder.Locate(value);
      slots[i] = std::is_integral_v<T> || isfinite(value) ? position : nonFinite;
    }
#pragma unroll
    for (const int slot : slots) {
      add(slot);
    }
  }
};

/// Two such images of float.
struct PackedPairSource {
  static constexpr int kVoxels = Packet<float>::kSize;
  static constexpr int kDepth = 2;
  using Item = std::array<Packet<float>, 2>;
  std::array<const void*, 2> data;
  SlotLayout layout;

  template <class Action>
  CUDAFILTERS_HD void ForEachFinder(Action& action) {
    action(layout.axes[0].narrow);
    action(layout.axes[1].narrow);
  }
  __device__ Item Load(int i) const { return {Packet<float>::Load(data[0], i), Packet<float>::Load(data[1], i)}; }
  template <class Add>
  __device__ void Visit(const Item& item, const Add& add) const {
    int slots[kVoxels];
#pragma unroll
    for (int i = 0; i < kVoxels; ++i) {
      const float first = item[0].values[i];
      const float second = item[1].values[i];
      const int slot = layout.axes[0].narrow.Locate(first) * layout.columns + layout.axes[1].narrow.Locate(second);
      slots[i] = isfinite(first) && isfinite(second) ? slot : layout.nonFinite;
    }
#pragma unroll
    for (const int slot : slots) {
      add(slot);
    }
  }
};

/// Bytes without gaps, each of which is its own slot.
struct ByteSource {
  static constexpr int kVoxels = kPacketBytes;
  static constexpr int kDepth = 2;
  const void* data;

  __device__ Packet<std::uint32_t> Load(int i) const { return Packet<std::uint32_t>::Load(data, i); }
  template <class Add>
  __device__ void Visit(const Packet<std::uint32_t>& packet, const Add& add) const {
#pragma unroll
    for (int i = 0; i < kVoxels; ++i) {
      add(__byte_perm(packet.values[i / 4], 0, 0x4440 + i % 4));
    }
  }
};

/// Any tile, a voxel at a time from `first` on.
struct GeneralSource {
  static constexpr int kVoxels = 1;
  static constexpr int kDepth = 1;
  VoxelTile tile;
  SlotLayout layout;
  int first;

  template <class Action>
  CUDAFILTERS_HD void ForEachFinder(Action& /*action*/) {}
  __device__ int Load(int i) const {
    Index3 index{first + i, 0, 0};
    if (tile.size[1] > 1 || tile.size[2] > 1) {
      const unsigned offset = first + i;
      const unsigned row = offset / static_cast<unsigned>(tile.size[0]);
      const unsigned slice = row / static_cast<unsigned>(tile.size[1]);
      index = {offset - row * tile.size[0], row - slice * tile.size[1], slice};
    }
    const double value = tile.values[0].Load(index);
    const double other = tile.images == 2 ? tile.values[1].Load(index) : 0;
    if (tile.MaskedOut(index)) {
      return layout.MaskedOut();
    }
    if (!isfinite(value) || !isfinite(other)) {
      return layout.nonFinite;
    }
    return layout.axes[0].Locate(value) * layout.columns + (tile.images == 2 ? layout.axes[1].Locate(other) : 0);
  }
  template <class Add>
  __device__ void Visit(int slot, const Add& add) const {
    add(slot);
  }
};

}  // namespace cudafilters
