#pragma once

#include "core/base/affine.h"

namespace cudafilters {

/// The rows of an affine map's 3×4 matrix, one after another.
using AffineEntries = std::array<double, 12>;

CUDAFILTERS_HD double Dot(const AffineEntries& a, const AffineEntries& b) {
  double sum = 0;
  for (int i = 0; i < 12; ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

CUDAFILTERS_HD AffineEntries EntriesOf(const Affine& map) {
  AffineEntries entries{};
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      entries[4 * row + column] = map.linear[row][column];
    }
    entries[4 * row + 3] = map.offset[row];
  }
  return entries;
}

CUDAFILTERS_HD Affine AffineOf(const AffineEntries& entries) {
  Affine map;
  for (int row = 0; row < 3; ++row) {
    map.linear[row] = {{entries[4 * row], entries[4 * row + 1], entries[4 * row + 2]}};
    map.offset[row] = entries[4 * row + 3];
  }
  return map;
}

}  // namespace cudafilters
