#pragma once

#include "core/base/launch.h"
#include "core/image/image_view.h"
#include "core/mahalanobis/mahalanobis.h"

// Matrices are column by column, as cuBLAS has them. A "block" has one sample in each column.

namespace cudafilters::mahalanobis {

/// Up to this many dimensions a sample stays in registers, in a kernel built for half as many or for all.
constexpr int kFewDimensions = 8;
/// Flat loops run over a grid of this width, and blocks for `AddProducts` hold a multiple of it.
constexpr std::int64_t kRun = 1024;
constexpr double kNoDistance = std::numeric_limits<double>::quiet_NaN();

CUDAFILTERS_HD std::int64_t FlatIndex(const Index3& index) {
  return index[1] * kRun + index[0];
}
inline Index3 FlatGrid(std::int64_t count) {
  return {kRun, DivideUp(count, kRun), 1};
}

/// The voxels of an image as a list.
template <class Data>
struct VoxelList {
  VoxelList() = default;
  VoxelList(const BasicPixels<Data>& source, const Index3& extent)
      : pixels(source), size(extent), count(Product(size)) {
    const auto follows = [&](int axis, std::int64_t before) {
      return size[axis] == 1 || pixels.strides[axis] == before * pixels.strides[0];
    };
    even = follows(1, size[0]) && follows(2, size[0] * size[1]);
  }

  /// An index at which `pixels` has voxel `i`.
  CUDAFILTERS_HD Index3 At(std::int64_t i) const { return even ? Index3{i, 0, 0} : IndexAt(i, size); }

  BasicPixels<Data> pixels;
  Index3 size{};
  std::int64_t count = 0;
  bool even = true;
};

struct SampleList : VoxelList<const void> {
  /// Calls `visit` with a pointer to the values of sample `i`, in their stored type.
  template <class Visit>
  CUDAFILTERS_HD void With(std::int64_t i, const Visit& visit) const {
    const std::int64_t offset = Offset(At(i), pixels.strides);
    VisitPixelType(pixels.type, [&](auto zero) { visit(static_cast<const decltype(zero)*>(pixels.data) + offset); });
  }

  /// Sample `i` less `centre`, padded with zeros.
  template <std::size_t kSize>
  CUDAFILTERS_HD std::array<double, kSize> Centred(std::int64_t i, const std::array<double, kSize>& centre) const {
    std::array<double, kSize> x{};
    With(i, [&](const auto* values) {
      for (int k = 0; k < static_cast<int>(kSize); ++k) {
        x[k] = k < pixels.components ? static_cast<double>(values[k]) - centre[k] : 0;
      }
    });
    return x;
  }

  CUDAFILTERS_HD bool Includes(std::int64_t i) const {
    return i < count && (mask.pixels.data == nullptr || IsInMask(mask.pixels.Load(mask.At(i))));
  }

  VoxelList<const void> mask{};
};

/// Sums the products of the entries of (1, x - centre): the count, the sums and the second moments.
template <int kSize>
struct SumFewProducts {
  struct Result {
    std::array<double, (kSize + 1) * (kSize + 2) / 2> lower{};  ///< Row by row.

    CUDAFILTERS_HD void Merge(const Result& other) {
      for (std::size_t i = 0; i < lower.size(); ++i) {
        lower[i] += other.lower[i];
      }
    }
  };

  CUDAFILTERS_HD void operator()(const Index3& index, Result& sums) const {
    if (!samples.Includes(FlatIndex(index))) {
      return;
    }
    const auto x = samples.Centred(FlatIndex(index), centre);
    double total = 0;
    for (const double value : x) {
      total += value;
    }
    if (std::isfinite(total)) {
      for (int row = 0; row <= kSize; ++row) {
        for (int column = 0; column <= row; ++column) {
          sums.lower[row * (row + 1) / 2 + column] += (row > 0 ? x[row - 1] : 1) * (column > 0 ? x[column - 1] : 1);
        }
      }
    }
  }

  SampleList samples;
  std::array<double, kSize> centre;
};

/// x ↦ L⁻¹ (x - centre) by forward substitution, where L Lᵀ is the covariance.
template <int kSize>
struct FewWhitening {
  CUDAFILTERS_HD std::array<double, kSize> operator()(const SampleList& samples, std::int64_t i) const {
    auto x = samples.Centred(i, centre);
    for (int row = 0; row < kSize; ++row) {
      for (int column = 0; column < row; ++column) {
        x[row] -= factor[row][column] * x[column];
      }
      x[row] *= factor[row][row];
    }
    return x;
  }

  std::array<double, kSize> centre{};
  std::array<std::array<double, kSize>, kSize> factor{};  ///< L by row, with the reciprocals of its diagonal.
};

CUDAFILTERS_HD double RootOrNaN(double square) {
  return std::isfinite(square) ? std::sqrt(square) : kNoDistance;
}

template <int kSize>
struct StoreFewDistances {
  CUDAFILTERS_HD void operator()(const Index3& index) const {
    if (const std::int64_t i = FlatIndex(index); i < samples.count) {
      double square = 0;
      for (const double value : whiten(samples, i)) {
        square += value * value;
      }
      distances.pixels.Store(distances.At(i), RootOrNaN(square));
    }
  }

  SampleList samples;
  FewWhitening<kSize> whiten;
  VoxelList<void> distances;
};

template <int kSize>
struct StoreFewWhitened {
  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const auto x = whiten(samples, i);
    for (int k = 0; k < kSize; ++k) {
      block[i * kSize + k] = x[k];
    }
  }

  SampleList samples;
  FewWhitening<kSize> whiten;
  double* block;
};

/// Fills a block with the samples from `first` on, less `centre`.
struct FillBlock {
  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t column) const {
    const int dimension = samples.pixels.components;
    double* x = block + column * stride + (forProducts ? 1 : 0);
    const bool included = samples.Includes(first + column);
    double total = 0;
    if (included) {
      samples.With(first + column, [&](const auto* values) {
        for (int k = team.rank; k < dimension; k += team.size) {
          total += x[k] = static_cast<double>(values[k]) - centre[k];
        }
      });
    }
    if (forProducts) {
      const bool counts = std::isfinite(team.Sum(total)) && included;
      for (int k = team.rank; k < dimension && !counts; k += team.size) {
        x[k] = 0;
      }
      if (team.rank == 0) {
        x[-1] = counts ? 1 : 0;
      }
    }
  }

  SampleList samples;
  const double* centre;
  std::int64_t first;
  double* block;
  int stride;
  bool forProducts;  ///< Puts a 1 before each sample, or all zeros in place of one that is left out.
};

struct StoreLengths {
  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t column) const {
    double square = 0;
    for (int k = team.rank; k < dimension; k += team.size) {
      square += block[column * dimension + k] * block[column * dimension + k];
    }
    if (square = team.Sum(square); team.rank == 0) {
      distances.pixels.Store(distances.At(first + column), RootOrNaN(square));
    }
  }

  const double* block;
  int dimension;
  std::int64_t first;
  VoxelList<void> distances;
};

struct CopyDiagonal {
  CUDAFILTERS_HD void operator()(std::int64_t k) const { diagonal[k] = matrix[k * (dimension + 1)]; }

  const double* matrix;
  int dimension;
  double* diagonal;
};

/// As `ForEachTeam`, for a great many short jobs.
template <class Op>
void ForEachColumn(const Cuda& cuda, std::int64_t count, const Op& op);

template <class Op>
void ForEachColumn(const Host& host, std::int64_t count, const Op& op) {
  ForEach(host, count, [&](std::int64_t column) { op(SoloTeam{}, column); });
}

template <class Op>
void ForEachColumn(const Executor& executor, std::int64_t count, const Op& op) {
  executor.Dispatch([&](const auto& on) { ForEachColumn(on, count, op); });
}

struct Block {
  const double* values;
  std::int64_t count;
  int dimension;
  int stride;
};

/// A clause on why cuBLAS, or either it or cuSOLVER, cannot be used on the current device, or nothing.
std::string LackOfCublas();
std::string LackOfCublasOrCusolver();

/// Adds the first `columns` columns of block · blockᵀ to `products`. Only their lower triangle need be right.
void AddProducts(const Host& host, const Block& block, int columns, double* products);
void AddProducts(const Cuda& cuda, const Block& block, int columns, double* products);

/// Replaces the lower triangle with its Cholesky factor, and returns how many pivots were positive.
int Factorize(const Host& host, double* matrix, int dimension);
int Factorize(const Cuda& cuda, double* matrix, int dimension);

/// Replaces each of `count` columns x with L⁻¹ x.
void SolveLower(const Host& host, const double* factor, int dimension, double* block, std::int64_t count);

/// Replaces L with L⁻¹, row by row and with its zeros. A GPU multiplies by that much faster than it substitutes.
void InvertLower(const Cuda& cuda, double* factor, int dimension);

/// Stores L⁻¹ (x - centre) for each sample in `block`, or if that is null, its length in `distances`.
struct WhiteningJob {
  SampleList samples;
  const double* centre;
  const double* inverse;
  double* block;
  VoxelList<void> distances;
};

void Whiten(const Cuda& cuda, const WhiteningJob& job);

}  // namespace cudafilters::mahalanobis
