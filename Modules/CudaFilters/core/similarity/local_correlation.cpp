#include "core/similarity/local_correlation.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"
#include "core/convolution/pyramid.h"
#include "core/similarity/force_kernels.h"
#include "core/similarity/host/pose_sums.h"
#include "core/similarity/local_correlation_kernels.h"

namespace cudafilters {
namespace {

template <int kRadius>
struct CorrelationWindow {
  HalfKernels<kRadius> kernels;
  float floor;
  bool squared;

  // The first pass. `coefficients` lies on the pair's grid.
  void Score(const Executor& executor, const LocalPair& pair, float* correlations, Field& coefficients) const {
    FilterFused(executor, coefficients.grid.size, kernels,
                ScoreWindows<kRadius>{pair, floor, squared ? 1.0F : 0.0F, correlations, coefficients.mutableView()});
  }

  // The second.
  template <class Sink>
  void Gather(const Executor& executor, const LocalPair& pair, const Field& coefficients, const Sink& sink) const {
    FilterFused(executor, coefficients.grid.size, kernels,
                GatherSlopes<kRadius, Sink>{pair, coefficients.view(), sink});
  }
};

CorrelationWindow<3> PoseWindow(const Geometry& grid) {
  constexpr float kNoise = 0.02F;
  return {BoxKernels<3>(7 * AxisScales(grid)), kNoise * kNoise, true};
}

// A field follows what a pose averages out, so it takes more for noise.
CorrelationWindow<2> FieldWindow(const Geometry& grid) {
  constexpr float kNoise = 0.064F;
  return {BoxKernels<2>(3.75 * AxisScales(grid)), kNoise * kNoise, false};
}

CorrelationWindow<1> NarrowWindow(const Geometry& grid) {
  // An edge that is strong in one contrast can be very faint in another.
  constexpr float kNoise = 0.002F;
  return {BinomialKernels<1>(0.5 * AxisRatios(grid)), kNoise * kNoise, true};
}

// Under one pose, over every voxel of the probe.
template <int kRadius>
class CorrelationCost final : public PoseCost {
 public:
  CorrelationCost(const Executor& executor, const PoseInput& input, const CorrelationWindow<kRadius>& window)
      : executor_(executor),
        window_(window),
        points_(executor, input.probe.geometry),
        warped_(executor, points_.grid),
        values_(executor, points_.grid),
        coefficients_(executor, points_.grid),
        weights_(executor, std::vector<float>(MomentGradientTerms::kCoefficients)),
        comparison_{
            {points_.view().x, points_.view().y, points_.view().z, values_.voxels.data(), points_.grid.Voxels()},
            input.comparison.volume,
            input.comparison.placements,
            1},
        pair_{input.probe.voxels.data(), warped_.voxels.data(), ToInt3(points_.grid.size)} {
    Reserve(executor, comparison_);
    ForEachVoxel(executor, points_.grid.size, PlaceVoxel{pair_.fixed, input.indexToFrame, points_.mutableView()});
  }

  void ComputeMatches() override {
    ForEachVoxel(executor_, points_.grid.size,
                 WarpPoint{points_.view(), comparison_.volume, comparison_.placements, warped_.voxels.data()});
    window_.Score(executor_, pair_, values_.voxels.data(), coefficients_);
    executor_.Dispatch([&](const auto& on) { SumTerms(on, comparison_, MomentTerms{}, partials_.data()); });
    ForEachTeam(executor_, 1, SummarizeCorrelations{partials_.data(), parts_, weights_.data(), matches_.data()});
  }

  void ComputeGradients() override {
    window_.Gather(executor_, pair_, coefficients_, StoreSlope{values_.voxels.data(), pair_.size});
    executor_.Dispatch(
        [&](const auto& on) { SumTerms(on, comparison_, MomentGradientTerms{weights_.data()}, partials_.data()); });
  }

 private:
  const Executor& executor_;
  CorrelationWindow<kRadius> window_;
  Field points_;  // Each voxel's place in the frame, or NaN if it is left out.
  Volume warped_;
  Volume values_;  // Correlations after the first pass, and slopes after the second.
  Field coefficients_;
  Buffer<float> weights_;
  Comparison comparison_;
  LocalPair pair_;
};

template <int kRadius>
class CorrelationForce final : public FieldForce {
 public:
  CorrelationForce(const Executor& executor, const WarpedPair& pair, const CorrelationWindow<kRadius>& window)
      : executor_(executor),
        window_(window),
        pair_{pair.fixed.voxels.data(), pair.warped.voxels.data(), ToInt3(pair.fixed.geometry.size)},
        correlations_(executor, pair.fixed.geometry) {}

  void Score(Field& scratch) { window_.Score(executor_, pair_, correlations_.voxels.data(), scratch); }

  SumCorrelations::Result Sums() const {
    return ReduceVoxels(executor_, correlations_.geometry.size, SumCorrelations{pair_, correlations_.voxels.data()});
  }

  void AddTo(const ForceSink& sink, Field& scratch) override {
    Score(scratch);
    window_.Gather(executor_, pair_, scratch, AddForce{pair_.warped, sink});
  }

  double Cost() const override {
    const SumCorrelations::Result total = Sums();
    return -(window_.squared ? total.squares : total.sum) / std::max(total.count, 1.0);
  }

 private:
  const Executor& executor_;
  CorrelationWindow<kRadius> window_;
  LocalPair pair_;
  Volume correlations_;
};

class LocalCorrelationMeasure final : public SimilarityMeasure {
 public:
  MeasureTraits traits() const override { return {Intensities::OwnRange, true}; }
  std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const override {
    return std::make_unique<CorrelationCost<3>>(executor, input, PoseWindow(input.probe.geometry));
  }
  std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const override {
    return std::make_unique<CorrelationForce<2>>(executor, pair, FieldWindow(pair.fixed.geometry));
  }
};

class GradientFieldsMeasure final : public SimilarityMeasure {
 public:
  MeasureTraits traits() const override { return {Intensities::OwnRange, true}; }
  std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const override {
    return std::make_unique<CorrelationCost<1>>(executor, input, NarrowWindow(input.probe.geometry));
  }
  std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const override {
    return std::make_unique<CorrelationForce<1>>(executor, pair, NarrowWindow(pair.fixed.geometry));
  }
};

}  // namespace

std::shared_ptr<const SimilarityMeasure> MakeLocalCorrelation() {
  return std::make_shared<LocalCorrelationMeasure>();
}

std::shared_ptr<const SimilarityMeasure> MakeGradientFields() {
  return std::make_shared<GradientFieldsMeasure>();
}

double ContrastLikeness(const Executor& executor, const WarpedPair& pair) {
  CorrelationForce<1> windows(executor, pair, NarrowWindow(pair.fixed.geometry));
  Field scratch(executor, pair.fixed.geometry);
  windows.Score(scratch);
  const SumCorrelations::Result total = windows.Sums();
  return total.squares > 0 ? total.signedSquares / total.squares : 0;
}

}  // namespace cudafilters
