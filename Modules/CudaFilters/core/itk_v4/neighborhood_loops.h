#pragma once

#include "core/itk_v4/lookup.h"

// In a flat window ITK's variances are nothing but rounding error, which decides between a score of 1 and noise. So the
// sums here are formed in ITK's order and from its rounded products: a column across the row, then columns along it.

namespace cudafilters::metrics {

/// Both images' values on the whole virtual grid.
struct Windows {
  /// The valid voxels within the radius that have the x of `voxel`. Its y and z may be off the grid.
  CUDAFILTERS_HD PairSums Column(const Index3& voxel) const {
    const auto product = [](double a, double b, bool inFloat) {
      return inFloat ? static_cast<float>(a * b) : RoundedProduct(a, b);
    };
    PairSums sums;
    for (std::int64_t z = First(voxel, 2); z <= Last(voxel, 2); ++z) {
      for (std::int64_t y = First(voxel, 1); y <= Last(voxel, 1); ++y) {
        const std::int64_t i = Offset({voxel[0], y, z}, DenseStrides(size));
        const double f = fixed.Load(i);
        if (const double m = moving.Load(i); !std::isnan(m)) {
          sums.Merge({1, f, m, product(f, f, fixed.isFloat), product(m, m, moving.isFloat),
                      product(f, m, fixed.isFloat && moving.isFloat)});
        }
      }
    }
    return sums;
  }

  CUDAFILTERS_HD std::int64_t First(const Index3& voxel, int axis) const {
    return std::max<std::int64_t>(voxel[axis] - radius[axis], 0);
  }
  CUDAFILTERS_HD std::int64_t Last(const Index3& voxel, int axis) const {
    return std::min(voxel[axis] + radius[axis], size[axis] - 1);
  }

  Values fixed;
  Values moving;
  Index3 size;
  Index3 radius;
  double epsilon;  ///< A variance up to this makes a window flat.
};

/// Stores the columns of some rows of the grid. Run it over a size of {width, rows, 1}.
struct SumColumns {
  CUDAFILTERS_HD void operator()(const Index3& cell) const {
    const std::int64_t row = firstRow + cell[1];
    columns[cell[1] * windows.size[0] + cell[0]] =
        windows.Column({cell[0], row % windows.size[1], row / windows.size[1]});
  }

  Windows windows;
  std::int64_t firstRow;
  PairSums* columns;
};

/// Scores the window of each point, and stores the factor of the gradient in its force. It runs over the rows that
/// `columns` holds, or without them over listed points that lie at voxels.
struct ScoreWindows {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      count += other.count;
      score += other.score;
    }

    std::int64_t count = 0;
    double score = 0;
  };

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& result) const {
    const std::int64_t i = points.Number(cell) + firstRow * points.shape[0];
    if (i >= points.count) {
      return;
    }
    factors[i] = 0;
    const double m = moving.Load(i);
    const PairSums sums = std::isnan(m) ? PairSums{} : Gather(cell);
    if (sums.count == 0) {
      return;
    }
    const double fixedMean = sums.f / sums.count;
    const double movingMean = sums.m / sums.count;
    const auto centred = [&](double products, double aSum, double aMean, double bSum, double bMean) {
      return products - RoundedProduct(bMean, aSum) - RoundedProduct(aMean, bSum) +
             RoundedProduct(RoundedProduct(sums.count, bMean), aMean);
    };
    const double ff = centred(sums.ff, sums.f, fixedMean, sums.f, fixedMean);
    const double mm = centred(sums.mm, sums.m, movingMean, sums.m, movingMean);
    const double fm = centred(sums.fm, sums.f, fixedMean, sums.m, movingMean);
    result.Merge({1, std::abs(ff * mm) > windows.epsilon ? fm * fm / (ff * mm) : 1});
    if (ff > windows.epsilon && mm > windows.epsilon) {
      factors[i] = 2 * fm / (ff * mm) * (fixed.Load(i) - fixedMean - fm / mm * (m - movingMean));
    }
  }

  CUDAFILTERS_HD PairSums Gather(const Index3& cell) const {
    Index3 voxel = cell;
    if (columns == nullptr) {
      const Vec3 index = RoundedIndex(grid, points.Coordinates(cell)) - grid.start;
      voxel = {static_cast<std::int64_t>(index[0]), static_cast<std::int64_t>(index[1]),
               static_cast<std::int64_t>(index[2])};
    }
    PairSums sums;
    for (std::int64_t x = windows.First(voxel, 0); x <= windows.Last(voxel, 0); ++x) {
      sums.Merge(columns != nullptr ? columns[cell[1] * windows.size[0] + x] : windows.Column({x, voxel[1], voxel[2]}));
    }
    return sums;
  }

  Points points;
  Values fixed;  ///< With `moving`, the values at the points.
  Values moving;
  Windows windows;
  Grid grid;
  double* factors;
  const PairSums* columns = nullptr;
  std::int64_t firstRow = 0;
};

}  // namespace cudafilters::metrics
