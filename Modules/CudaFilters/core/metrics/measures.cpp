#include "core/metrics/measures.h"

#include "core/base/launch.h"
#include "core/metrics/resident.h"
#include "core/metrics/value_loops.h"

namespace cudafilters::metrics {
namespace {

double BinWidth(const IntensityRange& range, int bins) {
  return range.Width() / (bins - 2 * kMattesPadding);
}

SumPairs::Result Sum(const Executor& executor, const Pairs& pairs, double fixedCentre, double movingCentre) {
  const Points& points = pairs.points;
  return ReduceVoxels(executor, points.shape,
                      SumPairs{points.shape, points.count, pairs.fixed, pairs.moving, fixedCentre, movingCentre});
}

}  // namespace

void FindMattesRows(const Executor& executor, const Pairs& pairs, const ImageMetricSettings& settings,
                    Buffer<std::uint16_t>& rows) {
  const double width = BinWidth(settings.ranges.fixed, settings.bins);
  Resize(executor, rows, pairs.points.count);
  ForEach(executor, pairs.points.count,
          FindRows{pairs.fixed, width, settings.ranges.fixed.low / width - kMattesPadding,
                   settings.bins - kMattesPadding - 1, rows.data()});
}

Measure MeasureMattes(const Executor& executor, const Pairs& pairs, const ImageMetricSettings& settings,
                      const Buffer<std::uint16_t>& rows, bool withFactors) {
  const auto bins = static_cast<std::size_t>(settings.bins);
  const IntensityRange& range = settings.ranges.moving;
  Measure measure{{}, {pairs.fixed, pairs.moving}};
  measure.factors.bins = {rows.data(), range.low, range.high, 1 / BinWidth(range, settings.bins), settings.bins};
  Buffer<std::int64_t> histogram(executor, bins * bins);
  histogram.Zero();
  executor.Dispatch([&](const auto& on) {
    AddMattesHistogram(on, measure.factors.bins, pairs.moving, pairs.points.count, histogram.data());
  });
  const std::vector<std::int64_t> cells = histogram.ToVector();

  std::vector<std::int64_t> rowSums(bins);
  std::vector<std::int64_t> columnSums(bins);
  std::int64_t total = 0;
  for (std::size_t row = 0; row < bins; ++row) {
    for (std::size_t column = 0; column < bins; ++column) {
      rowSums[row] += cells[row * bins + column];
      columnSums[column] += cells[row * bins + column];
    }
    total += rowSums[row];
  }
  MetricResult& result = measure.result;
  result.validPoints = total / kMattesUnit;
  result.jointPdf.resize(cells.size());
  std::vector<float> logRatios(cells.size());
  for (std::size_t row = 0; row < bins; ++row) {
    const double logShare = std::log(static_cast<double>(rowSums[row]) / static_cast<double>(total));
    for (std::size_t column = 0; column < bins; ++column) {
      if (const std::size_t cell = row * bins + column; cells[cell] > 0) {
        const auto weight = static_cast<double>(cells[cell]);
        const double logRatio = std::log(weight / static_cast<double>(columnSums[column]));
        result.jointPdf[cell] = weight / static_cast<double>(total);
        result.value -= result.jointPdf[cell] * (logRatio - logShare);
        logRatios[cell] = static_cast<float>(logRatio);
      }
    }
  }
  if (withFactors) {
    measure.table = Buffer<float>(executor, logRatios);
    measure.factors.logRatios = measure.table.data();
    measure.scale = total > 0 ? measure.factors.bins.binsPerUnit / static_cast<double>(result.validPoints) : 0;
  }
  return measure;
}

Measure MeasureMeanSquares(const Executor& executor, const Pairs& pairs) {
  const SumPairs::Result sums = Sum(executor, pairs, 0, 0);
  Measure measure{{}, {pairs.fixed, pairs.moving}, 2, true};
  measure.result.validPoints = sums.count;
  measure.result.value = sums.count > 0 ? sums.squaredDifference / static_cast<double>(sums.count) : 0;
  return measure;
}

Measure MeasureCorrelation(const Executor& executor, const Pairs& pairs) {
  Measure measure{{}, {pairs.fixed, pairs.moving}};
  Factors& factors = measure.factors;
  const SumPairs::Result plain = Sum(executor, pairs, 0, 0);
  measure.result.validPoints = plain.count;
  if (plain.count > 0) {
    factors.fixedCentre = plain.f / static_cast<double>(plain.count);
    factors.movingCentre = plain.m / static_cast<double>(plain.count);
    const SumPairs::Result sums = Sum(executor, pairs, factors.fixedCentre, factors.movingCentre);
    if (sums.ff * sums.mm > std::numeric_limits<double>::epsilon()) {
      measure.result.value = -sums.fm * sums.fm / (sums.ff * sums.mm);
      factors.slope = sums.fm / sums.mm;
      measure.scale = 2 * sums.fm / (sums.ff * sums.mm);
    }
  }
  return measure;
}

Measure MeasureNeighborhoods(const Executor& executor, const Pairs& centres, const Windows& windows, const Grid& grid,
                             Buffer<double>& factors) {
  Resize(executor, factors, centres.points.count);
  ScoreWindows score{centres.points, centres.fixed, centres.moving, windows, grid, factors.data()};
  ScoreWindows::Result total;
  if (centres.points.IsList()) {
    total = ReduceVoxels(executor, centres.points.shape, score);
  } else {
    constexpr std::int64_t kColumnsAtOnce = 1 << 20;
    const std::int64_t width = windows.size[0];
    const std::int64_t rows = windows.size[1] * windows.size[2];
    const std::int64_t rowsAtOnce = std::min(rows, DivideUp(kColumnsAtOnce, width));
    Buffer<WindowSums> columns(executor, rowsAtOnce * width);
    score.columns = columns.data();
    for (; score.firstRow < rows; score.firstRow += rowsAtOnce) {
      executor.ThrowIfCancelled();
      const Index3 part{width, std::min(rowsAtOnce, rows - score.firstRow), 1};
      ForEachVoxel(executor, part, SumColumns{windows, score.firstRow, columns.data()});
      total.Merge(ReduceVoxels(executor, part, score));
    }
  }
  Measure measure{{}, {centres.fixed, centres.moving, factors.data()}, 1, true};
  measure.result.validPoints = total.count;
  measure.result.value = total.count > 0 ? -total.score / static_cast<double>(total.count) : 0;
  return measure;
}

}  // namespace cudafilters::metrics
