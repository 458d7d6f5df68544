#pragma once

#include "core/base/executor.h"
#include "core/sets/packing.h"

// The launchers that fill a block of the matrix. On CUDA they return once the work is queued.

namespace cudafilters::sets {

struct CountRows {
  std::uint32_t* data = nullptr;
  std::int64_t stride = 0;

  CUDAFILTERS_HD std::uint32_t* operator[](std::int64_t row) const { return data + row * stride; }
};

struct DenseProduct {
  BitRows first;
  BitRows second;  ///< With as many words.
  int rows;
  int columns;
  CountRows counts;
  CountRows mirror;  ///< If there is one, it gets the transpose.

  /// A block on the diagonal of a symmetric matrix is its own mirror, and only its upper half is computed.
  CUDAFILTERS_HD bool IsDiagonal() const { return mirror.data == counts.data; }
  CUDAFILTERS_HD bool Skips(int firstRow, int endColumn) const { return IsDiagonal() && endColumn <= firstRow; }

  /// Calls `write(cell)` for each cell, from none to two, that gets the count of this pair.
  template <class Write>
  CUDAFILTERS_HD void ForCells(int row, int column, const Write& write) const {
    if (row < rows && column < columns && !Skips(row, column + 1)) {
      write(counts[row][column]);
      if (mirror.data != nullptr && !(IsDiagonal() && row == column)) {
        write(mirror[column][row]);
      }
    }
  }
};

void MultiplyDense(const Host& host, const DenseProduct& product, bool tensorCores);
void MultiplyDense(const Cuda& cuda, const DenseProduct& product, bool tensorCores);

/// Whether the device has native 1-bit tensor cores, and the code that it runs was compiled to use them.
inline bool HasBitTensorCores(const Host& /*host*/) {
  return false;
}
bool HasBitTensorCores(const Cuda& cuda);

/// Whole rows of the matrix.
struct SparseProduct {
  Lists first;
  Lists index;  ///< Of the second collection.
  int rows;
  int columns;
  CountRows counts;
};

void MultiplySparse(const Host& host, const SparseProduct& product);
void MultiplySparse(const Cuda& cuda, const SparseProduct& product);

}  // namespace cudafilters::sets
