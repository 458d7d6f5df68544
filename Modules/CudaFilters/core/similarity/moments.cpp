#include "core/similarity/moments.h"

#include "core/similarity/host/pose_sums.h"
#include "core/similarity/sampled_force.h"

namespace cudafilters {
namespace {

class MomentCost final : public PoseCost {
 public:
  MomentCost(const Executor& executor, const Comparison& comparison, const ParzenGrid& /*grid*/, bool correlation)
      : executor_(executor),
        comparison_(comparison),
        correlation_(correlation),
        coefficients_(executor, std::int64_t{comparison.poses} * MomentGradientTerms::kCoefficients) {
    Reserve(executor, comparison);
  }

  void ComputeMatches() override {
    executor_.Dispatch([&](const auto& on) { SumTerms(on, comparison_, MomentTerms{}, partials_.data()); });
    ForEachTeam(executor_, comparison_.poses,
                SummarizeMoments{comparison_.placements, correlation_, partials_.data(), parts_, coefficients_.data(),
                                 matches_.data()});
  }

  void ComputeGradients() override {
    executor_.Dispatch([&](const auto& on) {
      SumTerms(on, comparison_, MomentGradientTerms{coefficients_.data()}, partials_.data());
    });
  }

  MomentSlope VoxelSlope() const { return {coefficients_.data(), matches_.data(), correlation_}; }

 private:
  const Executor& executor_;
  Comparison comparison_;
  bool correlation_;
  Buffer<float> coefficients_;
};

class MomentMeasure final : public SimilarityMeasure {
 public:
  explicit MomentMeasure(bool correlation) : correlation_(correlation) {}

  MeasureTraits traits() const override { return {correlation_ ? Intensities::OwnRange : Intensities::SharedRange}; }
  std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const override {
    return std::make_unique<MomentCost>(executor, input.comparison, input.grid, correlation_);
  }
  std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const override {
    return std::make_unique<SampledForce<MomentCost>>(executor, pair, correlation_);
  }

 private:
  bool correlation_;
};

}  // namespace

std::shared_ptr<const SimilarityMeasure> MakeCorrelation() {
  return std::make_shared<MomentMeasure>(true);
}

std::shared_ptr<const SimilarityMeasure> MakeMeanSquares() {
  return std::make_shared<MomentMeasure>(false);
}

}  // namespace cudafilters
