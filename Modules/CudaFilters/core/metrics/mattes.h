#pragma once

#include "core/histogram/parzen.h"
#include "core/metrics/lookup.h"

// Mattes' histogram as ITK fills it. It differs from the one in parzen.h by dropping values beyond the range, and by
// finer weights, because ITK's derivative takes the logarithm of cells that hold a millionth of one sample.

namespace cudafilters::metrics {

constexpr std::uint32_t kMattesUnit = 1U << 26U;  ///< The fixed-point weight of one point.
constexpr int kMattesPadding = 2;                 ///< Bins at either end of an axis.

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

struct MattesBins {
  /// False for NaN.
  CUDAFILTERS_HD bool Covers(double value) const { return (value >= low) & (value <= high); }

  CUDAFILTERS_HD ParzenWindow WindowAt(int row, double value) const {
    const double position = (value - low) * binsPerUnit;
    const int whole = std::min(static_cast<int>(position), bins - 2 * kMattesPadding - 1);
    return {row * bins + whole + kMattesPadding - 1, static_cast<float>(position - whole)};
  }

  /// They sum to `kMattesUnit`. The outer two round up, so that a cell which a point has touched is not empty.
  CUDAFILTERS_HD static std::array<std::uint32_t, 4> Weights(float t) {
    constexpr float kSixth = kMattesUnit / 6.0F;
    const auto outer = [](float u) { return static_cast<std::int32_t>(u * u * u * kSixth + 0.99999F); };
    const std::uint32_t w0 = outer(1 - t);
    const std::uint32_t w1 = static_cast<std::int32_t>((4 + t * t * (3 * t - 6)) * kSixth);
    const std::uint32_t w3 = outer(t);
    return {w0, w1, kMattesUnit - w0 - w1 - w3, w3};
  }

  const std::uint16_t* rows = nullptr;
  double low = 0;
  double high = 0;
  double binsPerUnit = 0;
  int bins = 0;
};

/// Adds `count` points to the bins² `cells`.
void AddMattesHistogram(const Host& host, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells);
void AddMattesHistogram(const Cuda& cuda, const MattesBins& bins, const Values& moving, std::int64_t count,
                        std::int64_t* cells);

}  // namespace cudafilters::metrics
