#pragma once

#include <algorithm>

#include "core/base/atomic.h"
#include "core/image/image_view.h"
#include "core/sets/words.h"

// The two forms in which a back end holds sets, and the functors that make them.

namespace cudafilters::sets {

/// A row of bits is padded with zeros to a whole number of these.
constexpr int kSliceWords = 16;

/// A row of `words` words for each set.
template <class Word>
struct BasicBitRows {
  Word* data;
  std::int64_t words;

  CUDAFILTERS_HD Word* operator[](std::int64_t set) const { return data + set * words; }
  BasicBitRows From(std::int64_t set) const { return {(*this)[set], words}; }
};

using BitRows = BasicBitRows<const std::uint64_t>;
using MutableBitRows = BasicBitRows<std::uint64_t>;

/// List i is `sizes[i]` distinct values from `starts[i]` on, in no set order: a set's elements, or in an inverted index
/// the sets that hold an element.
struct Lists {
  const std::int64_t* starts;
  const std::uint32_t* sizes;
  const std::uint32_t* values;

  CUDAFILTERS_HD const std::uint32_t* operator[](std::int64_t list) const { return values + starts[list]; }
  Lists From(std::int64_t list) const { return {starts + list, sizes + list, values}; }
};

/// For each word of `to`.
struct PackMasks {
  Pixels pixels;
  Index3 size;             ///< Of one set's mask.
  std::int64_t setStride;  ///< From one mask to the next, in scalars.
  MutableBitRows to;

  CUDAFILTERS_HD void operator()(std::int64_t word) const {
    const std::int64_t first = word % to.words * kWordBits;
    const std::int64_t bits = std::min(std::int64_t{kWordBits}, Product(size) - first);
    to.data[word] = VisitPixelType(pixels.type, [&](auto zero) {
      const auto* mask = static_cast<const decltype(zero)*>(pixels.data) + word / to.words * setStride;
      std::uint64_t packed = 0;
      for (std::int64_t bit = 0; bit < bits;) {
        const Index3 index = IndexAt(first + bit, size);
        const std::int64_t rowEnd = std::min(bits, bit + size[0] - index[0]);
        for (std::int64_t at = Offset(index, pixels.strides); bit < rowEnd; ++bit, at += pixels.strides[0]) {
          packed |= std::uint64_t{mask[at] != zero} << bit;
        }
      }
      return packed;
    });
  }
};

/// For each word of `to`.
struct PadBits {
  BitRows from;
  std::int64_t universe;
  MutableBitRows to;

  CUDAFILTERS_HD void operator()(std::int64_t word) const {
    const std::int64_t column = word % to.words;
    const std::int64_t bits = universe - column * kWordBits;
    const std::uint64_t value = bits > 0 ? from[word / to.words][column] : 0;
    to.data[word] = bits > 0 && bits < kWordBits ? value & ((std::uint64_t{1} << bits) - 1) : value;
  }
};

// The rest are for each set.

struct CountMembers {
  BitRows bits;
  std::uint32_t* sizes;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t set) const {
    std::uint32_t size = 0;
    for (std::int64_t word = team.rank; word < bits.words; word += team.size) {
      size += CountBits(bits[set][word]);
    }
    const double total = team.Sum(size);
    if (team.rank == 0) {
      sizes[set] = static_cast<std::uint32_t>(total);
    }
  }
};

/// `to` starts as zeros.
struct PackLists {
  Lists lists;
  MutableBitRows to;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t set) const {
    for (std::uint32_t i = team.rank; i < lists.sizes[set]; i += team.size) {
      const std::uint32_t element = lists[set][i];
      SetBitInTeam(to[set][element / kWordBits], element % kWordBits);
    }
  }
};

/// `filled` starts as zeros.
struct UnpackBits {
  BitRows bits;
  const std::int64_t* starts;
  std::uint32_t* filled;
  std::uint32_t* elements;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t set) const {
    for (std::int64_t column = team.rank; column < bits.words; column += team.size) {
      if (std::uint64_t word = bits[set][column]; word != 0) {
        std::uint32_t* next = elements + starts[set] + AddAtomically(&filled[set], CountBits(word));
        for (; word != 0; word &= word - 1) {
          *next++ = static_cast<std::uint32_t>(column * kWordBits + CountBits(~word & (word - 1)));
        }
      }
    }
  }
};

/// Counts the sets that hold each element, from zeros. Given `starts`, it lists them too.
struct InvertLists {
  Lists lists;
  std::uint32_t* frequencies;
  const std::int64_t* starts = nullptr;
  std::uint32_t* holders = nullptr;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t set) const {
    for (std::uint32_t i = team.rank; i < lists.sizes[set]; i += team.size) {
      const std::uint32_t element = lists[set][i];
      const std::uint32_t place = AddAtomically(&frequencies[element], 1);
      if (starts != nullptr) {
        holders[starts[element] + place] = static_cast<std::uint32_t>(set);
      }
    }
  }
};

}  // namespace cudafilters::sets
