#include "core/itk_v4/measures.h"

#include "core/base/launch.h"
#include "core/itk_v4/resident.h"
#include "core/itk_v4/value_loops.h"

namespace cudafilters::metrics {
namespace {

double BinWidth(const IntensityRange& range, int bins) {
  return range.Width() / (bins - 2 * kMattesPadding);
}

PairSums Sum(const Executor& executor, const Points& points, const Factors& of) {
  return ReduceVoxels(
      executor, points.shape,
      SumPairs{points.shape, points.count, of.fixed, of.moving, of.fixedCentre, of.movingCentre, of.differences});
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
  const std::int64_t unit = MattesUnit(pairs.points.count);
  measure.factors.bins = {rows.data(),
                          range.low,
                          range.high,
                          1 / BinWidth(range, settings.bins),
                          settings.bins,
                          unit,
                          static_cast<double>(unit) / 6};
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
  result.validPoints = total / unit;
  result.jointPdf.resize(cells.size());
  std::vector<double> logRatios(cells.size());
  const std::int64_t negligible = total >> -std::ilogb(EpsilonOf(settings));  // ITK passes over such cells.
  for (std::size_t row = 0; row < bins; ++row) {
    const double logShare = std::log(static_cast<double>(rowSums[row]) / static_cast<double>(total));
    for (std::size_t column = 0; column < bins; ++column) {
      if (const std::size_t cell = row * bins + column; cells[cell] > negligible) {
        const auto weight = static_cast<double>(cells[cell]);
        const double logRatio = std::log(weight / static_cast<double>(columnSums[column]));
        result.jointPdf[cell] = weight / static_cast<double>(total);
        result.value -= result.jointPdf[cell] * (logRatio - logShare);
        logRatios[cell] = logRatio;
      }
    }
  }
  if (withFactors) {
    measure.table = Buffer<double>(executor, logRatios);
    measure.factors.logRatios = measure.table.data();
    measure.scale = total > 0 ? measure.factors.bins.binsPerUnit / static_cast<double>(result.validPoints) : 0;
  }
  return measure;
}

Measure MeasureMeanSquares(const Executor& executor, const Pairs& pairs) {
  Measure measure{{}, {pairs.fixed, pairs.moving}, 2, true};
  measure.factors.differences = true;
  const PairSums sums = Sum(executor, pairs.points, measure.factors);
  measure.result.validPoints = static_cast<std::int64_t>(sums.count);
  measure.result.value = sums.count > 0 ? sums.ff / sums.count : 0;
  return measure;
}

Measure MeasureCorrelation(const Executor& executor, const Pairs& pairs, double epsilon) {
  Measure measure{{}, {pairs.fixed, pairs.moving}};
  Factors& factors = measure.factors;
  const PairSums plain = Sum(executor, pairs.points, factors);
  measure.result.validPoints = static_cast<std::int64_t>(plain.count);
  if (plain.count > 0) {
    factors.fixedCentre = plain.f / plain.count;
    factors.movingCentre = plain.m / plain.count;
    const PairSums sums = Sum(executor, pairs.points, factors);
    if (sums.ff * sums.mm > epsilon) {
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
    Buffer<PairSums> columns(executor, rowsAtOnce * width);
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
