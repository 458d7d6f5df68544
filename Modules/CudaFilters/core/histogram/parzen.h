#pragma once

#include "core/histogram/samples.h"
#include "core/image/intensity_map.h"

// The joint histogram of Mattes et al., laid out as ITK lays it out: a sample falls in one row by its own value, and
// is spread over four columns by a cubic B-spline at the other image's value. Each axis has two bins of padding at
// either end. Weights are summed in fixed point, so the order of the additions does not matter.

namespace cudafilters {

constexpr int kFewestParzenBins = 5;
constexpr int kMostParzenBins = 100;  ///< Their square fits the shared memory of every supported GPU.

constexpr float kParzenUnit = 1 << 20;  ///< The fixed-point weight of one sample.
/// As many samples as a 32-bit counter can always take. No weight is above two thirds, but for rounding.
constexpr int kSamplesPerCounter = 5632;
static_assert(kSamplesPerCounter * 0.67 * kParzenUnit < UINT32_MAX);

struct ParzenAxis {
  ParzenAxis(const IntensityRange& range, int binCount)
      : low(static_cast<float>(range.low)),
        binsPerUnit(range.Width() > 1e-6 ? static_cast<float>((binCount - 4) / range.Width()) : 0),
        bins(binCount) {}

  struct Position {
    int bin;
    float fraction;
  };

  /// Values beyond the range, and NaN, are clamped into it.
  CUDAFILTERS_HD Position Locate(float value) const {
    const float scaled = (value - low) * binsPerUnit;
    const float raised = scaled > 0 ? scaled : 0;
    const auto top = static_cast<float>(bins - 4);
    const float clamped = raised < top ? raised : top;
    const int whole = static_cast<int>(clamped);
    const int bin = whole < bins - 5 ? whole : bins - 5;
    return {bin + 2, clamped - static_cast<float>(bin)};
  }

  float low;
  float binsPerUnit;
  int bins;
};

/// The derivative of a cubic B-spline, at `t` of the way from the second of four coefficients to the third.
template <class Real>
CUDAFILTERS_HD Real SplineSlope(const Real* four, Real t) {
  constexpr Real kHalf = 0.5;
  const Real s = 1 - t;
  return kHalf * s * s * (four[1] - four[0]) + (kHalf + s * t) * (four[2] - four[1]) +
         kHalf * t * t * (four[3] - four[2]);
}

/// The four cells, side by side in one row, that a pair of values adds to.
struct ParzenWindow {
  int firstCell;
  float fraction;

  CUDAFILTERS_HD std::array<std::uint32_t, 4> Weights() const {
    const float t = fraction;
    const float s = 1 - t;
    const auto fixed = [](float sixths) { return static_cast<std::int32_t>(sixths * (kParzenUnit / 6) + 0.5F); };
    const std::uint32_t w0 = fixed(s * s * s);
    const std::uint32_t w1 = fixed(4 + t * t * (3 * t - 6));
    const std::uint32_t w3 = fixed(t * t * t);
    return {w0, w1, static_cast<std::uint32_t>(kParzenUnit) - w0 - w1 - w3, w3};
  }

  /// The derivative, by the position in bins, of the weighted sum of `table` over the window.
  CUDAFILTERS_HD float Slope(const float* table) const { return SplineSlope(table + firstCell, fraction); }
};

struct ParzenGrid {
  ParzenAxis rows;     ///< The samples' values.
  ParzenAxis columns;  ///< The volume's values.

  CUDAFILTERS_HD int Cells() const { return rows.bins * columns.bins; }
  CUDAFILTERS_HD ParzenWindow WindowAt(float sampleValue, float volumeValue) const {
    const ParzenAxis::Position column = columns.Locate(volumeValue);
    return {rows.Locate(sampleValue).bin * columns.bins + column.bin - 1, column.fraction};
  }
};

/// Adds the histogram of each active pose to its `grid.Cells()` counts.
void AddParzenHistograms(const Host& host, const Comparison& comparison, const ParzenGrid& grid, std::uint64_t* counts);
void AddParzenHistograms(const Cuda& cuda, const Comparison& comparison, const ParzenGrid& grid, std::uint64_t* counts);

}  // namespace cudafilters
