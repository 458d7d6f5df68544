#include "core/registration/metric_batch.h"

#include "core/base/launch.h"

namespace cudafilters {

void Batch::Reserve(const Executor& executor, const Comparison& comparison) {
  parts_ = executor.Dispatch([&](const auto& on) { return PartialSums(on, comparison); });
  matches_ = Buffer<Match>(executor, comparison.poses);
  partials_ = Buffer<double>(executor, matches_.size() * parts_ * kAffineEntries);
}

MetricBatch::MetricBatch(const Executor& executor, const Comparison& comparison, Metric metric, const ParzenGrid& grid)
    : executor_(executor), comparison_(comparison), metric_(metric), grid_(grid) {
  Reserve(executor, comparison);
  const std::size_t poses = comparison.poses;
  slopes_ = Buffer<float>(executor, poses * grid.Cells());
  if (UsesHistogram(metric)) {
    counts_ = Buffer<std::uint64_t>(executor, poses * grid.Cells());
    columnLogs_ = Buffer<float>(executor, poses * grid.columns.bins);
  }
}

void MetricBatch::ComputeMatches() {
  executor_.Dispatch([&](const auto& on) {
    if (UsesHistogram(metric_)) {
      counts_.Zero();
      AddParzenHistograms(on, comparison_, grid_, counts_.data());
      ForEachTeam(on, comparison_.poses,
                  SummarizeHistogram{comparison_.placements, grid_, metric_ == Metric::NormalizedMutualInformation,
                                     counts_.data(), columnLogs_.data(), slopes_.data(), matches_.data()});
    } else {
      SumTerms(on, comparison_, MomentTerms{}, partials_.data());
      ForEachTeam(on, comparison_.poses,
                  SummarizeMoments{comparison_.placements, metric_ == Metric::Correlation, partials_.data(), parts_,
                                   slopes_.data(), matches_.data()});
    }
  });
}

void MetricBatch::ComputeGradients() {
  executor_.Dispatch([&](const auto& on) {
    if (UsesHistogram(metric_)) {
      SumTerms(on, comparison_, HistogramGradientTerms{grid_, slopes_.data()}, partials_.data());
    } else {
      SumTerms(on, comparison_, MomentGradientTerms{slopes_.data()}, partials_.data());
    }
  });
}

}  // namespace cudafilters
