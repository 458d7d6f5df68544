#pragma once

#include "core/registration/metric_summary.h"

namespace cudafilters {

CUDAFILTERS_HD bool UsesHistogram(Metric metric) {
  return metric <= Metric::NormalizedMutualInformation;
}

inline bool IsLocal(Metric metric) {
  return metric == Metric::LocalCorrelation || metric == Metric::GradientFields;
}

/// Reads the gradients that a `MetricBatch` has left on the executor.
struct GradientReader {
  const double* partials;
  int parts;

  /// The derivative of a pose's cost by each entry of its `Placement`.
  template <class Team>
  CUDAFILTERS_HD Affine operator()(const Team& team, std::int64_t pose) const {
    const std::array<double, kAffineEntries> sums = TotalOf<kAffineEntries>(team, partials, parts, pose);
    Affine gradient;
    for (int row = 0; row < 3; ++row) {
      gradient.linear[row] = {{sums[4 * row], sums[4 * row + 1], sums[4 * row + 2]}};
      gradient.offset[row] = sums[4 * row + 3];
    }
    return gradient;
  }
};

/// One metric under some poses. Its passes only queue work, and their results stay on the executor.
class Batch {
 public:
  virtual ~Batch() = default;

  virtual void ComputeMatches() = 0;
  /// Follows `ComputeMatches` for the same placements.
  virtual void ComputeGradients() = 0;

  const Buffer<Match>& matches() const { return matches_; }
  const Buffer<double>& partialGradients() const { return partials_; }
  GradientReader gradients() const { return {partials_.data(), parts_}; }

 protected:
  void Reserve(const Executor& executor, const Comparison& comparison);

  int parts_ = 0;
  Buffer<Match> matches_;
  Buffer<double> partials_;
};

/// A metric that is not local, under many poses at once.
class MetricBatch final : public Batch {
 public:
  /// What `comparison` points to has to outlive the batch. Its placements may change between passes.
  MetricBatch(const Executor& executor, const Comparison& comparison, Metric metric, const ParzenGrid& grid);

  void ComputeMatches() override;
  void ComputeGradients() override;

  const Buffer<std::uint64_t>& histograms() const { return counts_; }
  /// What the second pass reads: the tables of `HistogramGradientTerms`, or the coefficients of `MomentGradientTerms`.
  const Buffer<float>& slopes() const { return slopes_; }

 private:
  const Executor& executor_;
  Comparison comparison_;
  Metric metric_;
  ParzenGrid grid_;
  Buffer<float> slopes_;
  Buffer<std::uint64_t> counts_;
  Buffer<float> columnLogs_;
};

}  // namespace cudafilters
