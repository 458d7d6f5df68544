#pragma once

#include <bitset>
#include <cstdint>

#include "core/image/pixel.h"

// Small integer operations that both back ends have, under different names.

namespace cudafilters::sets {

constexpr int kWordBits = 64;

CUDAFILTERS_HD int CountBits(std::uint64_t word) {
#if defined(__CUDA_ARCH__)
  return __popcll(word);
#else
  return static_cast<int>(std::bitset<kWordBits>(word).count());
#endif
}

/// Sets a bit of a word that only the caller's team writes, which on the host is one thread.
CUDAFILTERS_HD void SetBitInTeam(std::uint64_t& word, unsigned bit) {
#if defined(__CUDA_ARCH__)
  atomicOr(reinterpret_cast<unsigned long long*>(&word), 1ULL << bit);
#else
  word |= std::uint64_t{1} << bit;
#endif
}

constexpr std::int64_t kNotWhole = std::numeric_limits<std::int64_t>::lowest();

/// The value exactly, or `kNotWhole` if it is no whole number of a magnitude under 2⁶³.
template <class T>
CUDAFILTERS_HD std::int64_t ToWhole(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(value) < T{0x1p63} && std::floor(value) == value ? static_cast<std::int64_t>(value) : kNotWhole;
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return value >> 63U == 0 ? static_cast<std::int64_t>(value) : kNotWhole;
  } else {
    return value;
  }
}

CUDAFILTERS_HD std::int64_t WholeAt(const void* data, PixelType type, std::int64_t offset) {
  return VisitPixelType(type, [&](auto zero) { return ToWhole(static_cast<const decltype(zero)*>(data)[offset]); });
}

}  // namespace cudafilters::sets
