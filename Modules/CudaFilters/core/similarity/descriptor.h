#pragma once

#include <array>
#include <cstdint>

#include "core/base/portability.h"

#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>
#define CUDAFILTERS_SSE2
#endif

namespace cudafilters {

/// Twelve signed bytes, and a word that is 1 unless the voxel is left out. Then all are 0.
struct alignas(16) Descriptor {
  static constexpr int kEntries = 12;
  static constexpr float kScale = 127;
  static constexpr float kUnit = kScale * kScale;  ///< Of a dot product.

  CUDAFILTERS_HD int Valid() const { return static_cast<int>(words[3]); }

  std::array<std::uint32_t, 4> words;
};

/// A sum of dot products of descriptors, and the number of those in which both were valid.
class DotSum {
 public:
#if defined(CUDAFILTERS_SSE2)
  // Compilers do not find that one instruction multiplies and adds eight pairs.
  void Add(const Descriptor& a, const Descriptor& b) {
    const __m128i first = _mm_load_si128(reinterpret_cast<const __m128i*>(&a));
    const __m128i second = _mm_load_si128(reinterpret_cast<const __m128i*>(&b));
    const auto even = [](__m128i bytes) { return _mm_srai_epi16(_mm_slli_epi16(bytes, 8), 8); };
    const __m128i odd = _mm_madd_epi16(_mm_srai_epi16(first, 8), _mm_srai_epi16(second, 8));
    lanes_ += reinterpret_cast<Lanes>(odd) + reinterpret_cast<Lanes>(_mm_madd_epi16(even(first), even(second)));
  }
#else
  CUDAFILTERS_HD void Add(const Descriptor a, const Descriptor b) {
    for (int word = 0; word < 4; ++word) {
#if defined(__CUDA_ARCH__)
      lanes_[word] = __dp4a(static_cast<int>(a.words[word]), static_cast<int>(b.words[word]), lanes_[word]);
#else
      for (int shift = 0; shift < 32; shift += 8) {
        lanes_[word] +=
            static_cast<std::int8_t>(a.words[word] >> shift) * static_cast<std::int8_t>(b.words[word] >> shift);
      }
#endif
    }
  }
#endif

  CUDAFILTERS_HD int Total() const {
    return lanes_[0] + lanes_[1] + lanes_[2];
  }
  CUDAFILTERS_HD int Count() const {
    return lanes_[3];
  }

  CUDAFILTERS_HD DotSum& operator-=(const DotSum& other) {
#if defined(CUDAFILTERS_SSE2)
    lanes_ -= other.lanes_;
#else
    for (int word = 0; word < 4; ++word) {
      lanes_[word] -= other.lanes_[word];
    }
#endif
    return *this;
  }

 private:
#if defined(CUDAFILTERS_SSE2)
  using Lanes = int __attribute__((vector_size(16)));
#else
  using Lanes = std::array<int, 4>;
#endif
  Lanes lanes_{};
};

CUDAFILTERS_HD int Dot(const Descriptor& a, const Descriptor& b) {
  DotSum sum;
  sum.Add(a, b);
  return sum.Total();
}

}  // namespace cudafilters
