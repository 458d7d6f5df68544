#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"

// The forms in which a caller can give a collection of sets. The caller owns the memory.

namespace cudafilters {

/// The most sets in a collection, and the most distinct elements in a job. So a count always fits 32 bits.
constexpr std::int64_t kMostSets = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kLargestUniverse = std::numeric_limits<std::int32_t>::max();

/// Set i holds `elements[offsets[i]]` up to, but without, `elements[offsets[i + 1]]`: whole numbers from 0 to 2⁶³ − 1,
/// in any order. One that is repeated counts once.
struct SetLists {
  std::int64_t count = 0;
  const std::int64_t* offsets = nullptr;
  const void* elements = nullptr;
  PixelType type = PixelType::Int64;  ///< Of `elements`.
  Location location = Location::Host;
};

/// Set i holds e if bit e % 64 of `words[i * stride + e / 64]` is on. Bits from `universe` on are ignored.
struct SetBits {
  std::int64_t count = 0;
  std::int64_t universe = 0;
  const std::uint64_t* words = nullptr;
  std::int64_t stride = 0;
  Location location = Location::Host;
};

/// Each row of a 2D image, or each slice of a 3D one, is the set of its pixels that are not zero.
struct SetRows {
  ImageView image;
};

/// Each image is the set of its voxels that are not zero. All have one size.
struct SetMasks {
  std::vector<ImageView> masks;
};

using SetsView = std::variant<SetLists, SetBits, SetRows, SetMasks>;

std::int64_t CountOf(const SetsView& sets);

/// Lists with host memory of their own.
struct OwnedSets {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> elements;

  /// Makes a set of the elements that were appended since the last call.
  void CloseSet() { offsets.push_back(static_cast<std::int64_t>(elements.size())); }
  SetLists view() const { return {static_cast<std::int64_t>(offsets.size()) - 1, offsets.data(), elements.data()}; }
};

struct LabelSets {
  std::vector<std::int64_t> labels;  ///< Ascending, without 0.
  OwnedSets sets;                    ///< The voxels of each label, numbered as `SetMasks` numbers them: x fastest.
};

/// A set for each label of a label map.
LabelSets SetsOfLabels(const ImageView& labels, const Context& context = {});

}  // namespace cudafilters
