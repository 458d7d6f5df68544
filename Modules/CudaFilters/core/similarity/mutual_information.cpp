#include "core/similarity/mutual_information.h"

#include "core/similarity/host/pose_sums.h"
#include "core/similarity/sampled_force.h"

namespace cudafilters {
namespace {

class HistogramCost final : public PoseCost {
 public:
  HistogramCost(const Executor& executor, const Comparison& comparison, const ParzenGrid& grid, bool normalized)
      : executor_(executor),
        comparison_(comparison),
        grid_(grid),
        normalized_(normalized),
        counts_(executor, std::int64_t{comparison.poses} * grid.Cells()),
        nextCounts_(executor, counts_.size()),
        tables_(executor, counts_.size()),
        columnLogs_(executor, std::int64_t{comparison.poses} * grid.columns.bins) {
    Reserve(executor, comparison);
    nextCounts_.Zero();
  }

  void ComputeMatches() override {
    std::swap(counts_, nextCounts_);
    executor_.Dispatch([&](const auto& on) { AddParzenHistograms(on, comparison_, grid_, counts_.data()); });
    ForEachTeam(executor_, comparison_.poses,
                SummarizeHistogram{comparison_.placements, grid_, normalized_, counts_.data(), nextCounts_.data(),
                                   columnLogs_.data(), tables_.data(), matches_.data()});
  }

  void ComputeGradients() override {
    executor_.Dispatch([&](const auto& on) {
      SumTerms(on, comparison_, HistogramGradientTerms{grid_, tables_.data()}, partials_.data());
    });
  }

  std::vector<double> Histograms() const override {
    std::vector<double> samples;
    for (const std::uint64_t count : counts_.ToVector()) {
      samples.push_back(static_cast<double>(count) / kParzenUnit);
    }
    return samples;
  }

  HistogramSlope VoxelSlope() const { return {grid_, tables_.data(), matches_.data(), normalized_}; }

 private:
  const Executor& executor_;
  Comparison comparison_;
  ParzenGrid grid_;
  bool normalized_;
  Buffer<std::uint64_t> counts_;
  Buffer<std::uint64_t> nextCounts_;
  Buffer<float> tables_;
  Buffer<float> columnLogs_;
};

class MutualInformationMeasure final : public SimilarityMeasure {
 public:
  explicit MutualInformationMeasure(bool normalized) : normalized_(normalized) {}

  MeasureTraits traits() const override { return {Intensities::Equalized, false, normalized_ ? -1.0 : 0.0}; }
  std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const override {
    return std::make_unique<HistogramCost>(executor, input.comparison, input.grid, normalized_);
  }
  std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const override {
    return std::make_unique<SampledForce<HistogramCost>>(executor, pair, normalized_);
  }

 private:
  bool normalized_;
};

}  // namespace

std::shared_ptr<const SimilarityMeasure> MakeMutualInformation(bool normalized) {
  return std::make_shared<MutualInformationMeasure>(normalized);
}

}  // namespace cudafilters
