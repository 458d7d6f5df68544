#pragma once

#include "core/registration/metric_terms.h"

namespace cudafilters {

/// What the first pass of a metric finds for one pose.
struct Match {
  double cost = 0;
  double points = 0;
  // Entropies in nats, for the histogram metrics only.
  double ownEntropy = 0;
  double otherEntropy = 0;
  double jointEntropy = 0;

  CUDAFILTERS_HD double Information() const { return ownEntropy + otherEntropy - jointEntropy; }
};

/// Turns a pose's histogram into its `Match` and the table for `HistogramGradientTerms`.
struct SummarizeHistogram {
  const Placement* placements;
  ParzenGrid grid;
  bool normalized;
  const std::uint64_t* counts;
  float* columnLogs;  ///< Scratch, `grid.columns.bins` for each pose.
  float* tables;
  Match* matches;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    if (!placements[pose].active) {
      return;
    }
    const int rows = grid.rows.bins;
    const int columns = grid.columns.bins;
    const std::uint64_t* count = counts + pose * grid.Cells();
    float* table = tables + pose * grid.Cells();
    float* columnLog = columnLogs + pose * columns;

    // An entropy is log(N) − Σ n·log(n) / N. An empty cell is given half a count, since its logarithm enters the table.
    const auto logOf = [](double n) { return std::log(n > 0 ? n : 0.5); };
    double total = 0;
    double columnSum = 0;
    for (int column = team.rank; column < columns; column += team.size) {
      std::uint64_t n = 0;
      for (int row = 0; row < rows; ++row) {
        n += count[row * columns + column];
      }
      const double log = logOf(static_cast<double>(n));
      columnLog[column] = static_cast<float>(log);
      columnSum += static_cast<double>(n) * log;
      total += static_cast<double>(n);
    }
    double rowSum = 0;
    for (int row = team.rank; row < rows; row += team.size) {
      std::uint64_t n = 0;
      for (int column = 0; column < columns; ++column) {
        n += count[row * columns + column];
      }
      rowSum += static_cast<double>(n) * logOf(static_cast<double>(n));
    }
    double cellSum = 0;
    for (int cell = team.rank; cell < grid.Cells(); cell += team.size) {
      const auto n = static_cast<double>(count[cell]);
      const double log = logOf(n);
      table[cell] = static_cast<float>(log);
      cellSum += n * log;
    }
    total = std::max(team.Sum(total), 1.0);
    team.Sync();

    Match match;
    match.points = std::floor(total / kParzenUnit);
    match.ownEntropy = std::log(total) - team.Sum(rowSum) / total;
    match.otherEntropy = std::log(total) - team.Sum(columnSum) / total;
    match.jointEntropy = std::log(total) - team.Sum(cellSum) / total;
    const double divisor = normalized ? std::max(match.jointEntropy, 1e-12) : 1;
    const double ratio = normalized ? (match.ownEntropy + match.otherEntropy) / divisor : 1;
    match.cost = normalized ? -ratio : -match.Information();

    // The cost's derivative by a cell, less terms that are constant along a row: a window's slopes sum to zero.
    const double scale = grid.columns.binsPerUnit / (divisor * std::max(match.points, 1.0));
    for (int cell = team.rank; cell < grid.Cells(); cell += team.size) {
      table[cell] = static_cast<float>(scale * (columnLog[cell % columns] - ratio * table[cell]));
    }
    if (team.rank == 0) {
      matches[pose] = match;
    }
  }
};

/// Turns a pose's moments into its `Match` and the coefficients for `MomentGradientTerms`.
struct SummarizeMoments {
  const Placement* placements;
  bool correlation;
  const double* partials;
  int parts;
  float* coefficients;
  Match* matches;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    if (!placements[pose].active) {
      return;
    }
    const std::array<double, MomentTerms::kCount> sums = TotalOf<MomentTerms::kCount>(team, partials, parts, pose);
    if (team.rank != 0) {
      return;
    }
    const double n = std::max(sums[0], 1.0);
    Match match{sums[6] / n, sums[0]};
    Vec3 slope{{-2 / n, 2 / n, 0}};
    if (correlation) {
      const double ff = sums[3] - sums[1] * sums[1] / n;
      const double mm = sums[4] - sums[2] * sums[2] / n;
      const double fm = sums[5] - sums[1] * sums[2] / n;
      const bool flat = ff <= 1e-6 * sums[3] || mm <= 1e-6 * sums[4];
      match.cost = flat ? 0 : -fm * fm / (ff * mm);
      slope[0] = flat ? 0 : -2 * fm / (ff * mm);
      slope[1] = flat ? 0 : -2 * match.cost / mm;
      slope[2] = -slope[0] * (MomentTerms::kCentre + sums[1] / n) - slope[1] * (MomentTerms::kCentre + sums[2] / n);
    }
    for (int i = 0; i < MomentGradientTerms::kCoefficients; ++i) {
      coefficients[pose * MomentGradientTerms::kCoefficients + i] = static_cast<float>(slope[i]);
    }
    matches[pose] = match;
  }
};

}  // namespace cudafilters
