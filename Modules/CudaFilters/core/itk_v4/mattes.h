#pragma once

#include <cstring>

#include "core/histogram/parzen.h"
#include "core/itk_v4/lookup.h"

// Mattes' histogram as ITK fills it. It differs from the one in parzen.h by dropping values beyond the range, and by
// having the precision of double: line searches and L-BFGS-B amplify smaller errors than float's into another path.

namespace cudafilters::metrics {

constexpr int kMattesPadding = 2;  ///< Bins at either end of an axis.

/// The fixed-point weight of one of `count` points: as fine as their sum and `MattesBins::Weights` allow.
inline std::int64_t MattesUnit(std::int64_t count) {
  return std::int64_t{1} << std::min(51, 61 - std::ilogb(static_cast<double>(count)));
}

/// Finds each point's row with ITK's operations, because whole-numbered intensities often lie on an edge.
struct FindRows {
  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const double position = fixed.Load(i) / width - shift;
    const double raised = position > kMattesPadding ? position : kMattesPadding;
    rows[i] = static_cast<std::uint16_t>(raised < lastRow ? raised : lastRow);
  }

  Values fixed;
  double width;
  double shift;
  int lastRow;
  std::uint16_t* rows;
};

/// The four cells, side by side in one row, that a point adds to.
struct MattesWindow {
  int firstCell;
  double fraction;
};

struct MattesBins {
  /// False for NaN.
  CUDAFILTERS_HD bool Covers(double value) const { return (value >= low) & (value <= high); }

  CUDAFILTERS_HD MattesWindow WindowAt(int row, double value) const {
    const double position = (value - low) * binsPerUnit;
    const int whole = std::min(static_cast<int>(position), bins - 2 * kMattesPadding - 1);
    return {row * bins + whole + kMattesPadding - 1, position - whole};
  }

  /// They sum to `unit`.
  CUDAFILTERS_HD std::array<std::int64_t, 4> Weights(double t) const {
    // Adding 1.5 * 2^52 rounds a number into the low bits, sooner than a conversion would.
    const auto fixed = [&](double sixths) {
      const double shifted = sixths * sixthOfUnit + 0x1.8p52;
      std::int64_t bits = 0;
      std::memcpy(&bits, &shifted, sizeof(bits));
      return bits - 0x4338000000000000;
    };
    const double s = 1 - t;
    const std::int64_t w0 = fixed(s * s * s);
    const std::int64_t w1 = fixed(4 + t * t * (3 * t - 6));
    const std::int64_t w3 = fixed(t * t * t);
    return {w0, w1, unit - w0 - w1 - w3, w3};
  }

  /// The derivative, by the position in bins, of the weighted sum of `table` over the point's window.
  CUDAFILTERS_HD double Slope(int row, double value, const double* table) const {
    const MattesWindow window = WindowAt(row, value);
    return SplineSlope(table + window.firstCell, window.fraction);
  }

  const std::uint16_t* rows = nullptr;
  double low = 0;
  double high = 0;
  double binsPerUnit = 0;
  int bins = 0;
  std::int64_t unit = 0;
  double sixthOfUnit = 0;
};

/// Adds `count` points to the bins² `cells`.
void AddMattesHistogram(const Host& host, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells);
void AddMattesHistogram(const Cuda& cuda, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells);

}  // namespace cudafilters::metrics
