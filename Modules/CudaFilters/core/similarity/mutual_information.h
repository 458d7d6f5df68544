#pragma once

#include "core/similarity/measure.h"

namespace cudafilters {

/// −MI = H(F, M) − H(F) − H(M) from a Parzen joint histogram (Mattes et al. 2003), or if `normalized`
/// −(H(F) + H(M)) / H(F, M) (Studholme et al. 1999).
std::shared_ptr<const SimilarityMeasure> MakeMutualInformation(bool normalized);

/// Turns a pose's histogram into its `Match` and the table for `HistogramGradientTerms`.
struct SummarizeHistogram {
  static constexpr int kTeamSize = 256;

  const Placement* placements;
  ParzenGrid grid;
  bool normalized;
  const std::uint64_t* counts;
  std::uint64_t* nextCounts;  ///< They are cleared for the next pass.
  float* columnLogs;          ///< Scratch, `grid.columns.bins` for each pose.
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
    // From the other end of the team, so that rows and columns are summed side by side.
    for (int row = team.size - 1 - team.rank; row < rows; row += team.size) {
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
    const auto sums = team.Sums(std::array{total, rowSum, columnSum, cellSum});
    total = std::max(sums[0], 1.0);
    team.Sync();

    Match match;
    match.points = std::floor(total / kParzenUnit);
    match.ownEntropy = std::log(total) - sums[1] / total;
    match.otherEntropy = std::log(total) - sums[2] / total;
    match.jointEntropy = std::log(total) - sums[3] / total;
    const double divisor = normalized ? std::max(match.jointEntropy, 1e-12) : 1;
    const double ratio = normalized ? (match.ownEntropy + match.otherEntropy) / divisor : 1;
    match.cost = normalized ? -ratio : -match.Information();

    // The cost's derivative by a cell, less terms that are constant along a row: a window's slopes sum to zero.
    const double scale = grid.columns.binsPerUnit / (divisor * std::max(match.points, 1.0));
    for (int cell = team.rank; cell < grid.Cells(); cell += team.size) {
      table[cell] = static_cast<float>(scale * (columnLog[cell % columns] - ratio * table[cell]));
      nextCounts[pose * grid.Cells() + cell] = 0;
    }
    if (team.rank == 0) {
      matches[pose] = match;
    }
  }
};

struct HistogramGradientTerms {
  static constexpr int kCount = kAffineEntries;

  CUDAFILTERS_HD std::array<float, kCount> operator()(int pose, float x, float y, float z, float own,
                                                      const ValueAndSlope& other) const {
    const float* table = tables + std::int64_t{pose} * grid.Cells();
    return ChainRule(grid.WindowAt(own, other.value).Slope(table), x, y, z, other);
  }

  ParzenGrid grid;
  const float* tables;
};

struct HistogramSlope {
  ParzenGrid grid;
  const float* table;
  const Match* match;
  bool normalized;

  CUDAFILTERS_HD float operator()(float fixed, float warped) const {
    const float entropy = normalized ? static_cast<float>(match->jointEntropy) : 1;
    return static_cast<float>(match->points) * entropy * grid.WindowAt(fixed, warped).Slope(table);
  }
};

}  // namespace cudafilters
