#include "core/sets/products.h"

#include <array>
#include <bitset>
#include <cstring>

#include "core/base/host/parallel_for.h"

namespace cudafilters::sets {
namespace {

constexpr int kTile = 16;
constexpr std::int64_t kChunkWords = 1024;  // A row's chunk stays in the first cache, and a tile's in the second.

constexpr int kLanes = 4;
#if defined(__GNUC__)
using Vector = std::uint64_t __attribute__((vector_size(8 * kLanes), aligned(8 * kLanes)));
#else
using Vector = std::bitset<64 * kLanes>;
#endif

// AVX2 cannot count bits. So 16 vectors pass through a tree of carry-save adders, whose level i keeps the bits of
// weight 2^i, and only what overflows the last level is counted (the Harley-Seal method).
constexpr int kLevels = 4;
constexpr int kTreeWords = kLanes << kLevels;

template <int kLevel>
inline void AddTree(const std::uint64_t* a, const std::uint64_t* b, Vector (&levels)[kLevels], Vector& carry) {
  Vector x;
  Vector y;
  if constexpr (kLevel == 0) {
    std::memcpy(&x, a, sizeof(x));
    std::memcpy(&y, b, sizeof(y));
    carry = x & y;
  } else {
    constexpr int kHalf = kLanes << (kLevel - 1);
    AddTree<kLevel - 1>(a, b, levels, x);
    AddTree<kLevel - 1>(a + kHalf, b + kHalf, levels, y);
    Vector& kept = levels[kLevel - 1];
    const Vector either = x ^ y;
    carry = (x & y) | (either & kept);
    kept ^= either;
  }
}

inline std::uint32_t CountLanes(const Vector& vector) {
#if defined(__GNUC__)
  return CountBits(vector[0]) + CountBits(vector[1]) + CountBits(vector[2]) + CountBits(vector[3]);
#else
  return static_cast<std::uint32_t>(vector.count());
#endif
}

inline std::uint32_t CountShared(const std::uint64_t* a, const std::uint64_t* b, std::int64_t words) {
  std::uint32_t count = 0;
  std::int64_t word = 0;
  if (words >= kTreeWords) {
    Vector levels[kLevels] = {};
    for (; word + kTreeWords <= words; word += kTreeWords) {
      Vector carry;
      AddTree<kLevels>(a + word, b + word, levels, carry);
      count += CountLanes(carry);
    }
    for (int level = kLevels - 1; level >= 0; --level) {
      count = 2 * count + CountLanes(levels[level]);
    }
  }
  for (; word < words; ++word) {
    count += CountBits(a[word] & b[word]);
  }
  return count;
}

CUDAFILTERS_SIMD void MultiplyTile(const DenseProduct product, int top, int left) {
  const int rows = std::min(kTile, product.rows - top);
  const int columns = std::min(kTile, product.columns - left);
  std::array<std::array<std::uint32_t, kTile>, kTile> counts{};
  for (std::int64_t word = 0; word < product.first.words; word += kChunkWords) {
    const std::int64_t words = std::min(kChunkWords, product.first.words - word);
    for (int row = 0; row < rows; ++row) {
      for (int column = product.IsDiagonal() && top == left ? row : 0; column < columns; ++column) {
        counts[row][column] +=
            CountShared(product.first[top + row] + word, product.second[left + column] + word, words);
      }
    }
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      product.ForCells(top + row, left + column, [&](std::uint32_t& cell) { cell = counts[row][column]; });
    }
  }
}

}  // namespace

void MultiplyDense(const Host& host, const DenseProduct& product, bool /*tensorCores*/) {
  const std::int64_t across = DivideUp(product.columns, kTile);
  ParallelFor(host, DivideUp(product.rows, kTile) * across, [&](std::int64_t tile) {
    const auto top = static_cast<int>(tile / across * kTile);
    const auto left = static_cast<int>(tile % across * kTile);
    if (!product.Skips(top, left + kTile)) {
      MultiplyTile(product, top, left);
    }
  });
}

void MultiplySparse(const Host& host, const SparseProduct& product) {
  ParallelFor(host, product.rows, [&](std::int64_t row) {
    std::uint32_t* const counts = product.counts[row];
    std::fill_n(counts, product.columns, 0);
    std::for_each_n(product.first[row], product.first.sizes[row], [&](std::uint32_t element) {
      std::for_each_n(product.index[element], product.index.sizes[element], [&](std::uint32_t set) { ++counts[set]; });
    });
  });
}

}  // namespace cudafilters::sets
