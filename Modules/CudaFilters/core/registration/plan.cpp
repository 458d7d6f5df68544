#include "core/registration/plan.h"

#include "core/deformable/landmarks.h"
#include "core/similarity/local_correlation.h"
#include "core/similarity/self_similarity.h"

namespace cudafilters {
namespace {

// In voxels, at a smoothness of 1.
constexpr double kKnotSpacing = 8;
constexpr double kSplineCell = 1.5;

bool IsPlane(const Geometry& grid) {
  return std::count(grid.size.begin(), grid.size.end(), 1) > 0;
}

// With no linear stage, the start is judged as a rigid pose is.
TransformModel ModelOf(LinearStage stage) {
  return stage == LinearStage::Affine       ? TransformModel::Affine
         : stage == LinearStage::Similarity ? TransformModel::Similarity
                                            : TransformModel::Rigid;
}

// The moving image's grid with its spacing in the fixed image's units, to the nearest power of two.
Geometry InFixedUnits(Geometry moving, const Affine& linear) {
  const double doublings = std::round(std::log2(std::abs(Determinant(linear.linear))) / moving.dimension);
  moving.spacing = std::exp2(-doublings) * moving.spacing;
  return moving;
}

// The finest voxel size that both images resolve.
double SharedVoxel(const ImagePair& images, const Affine& linear) {
  return std::max(FinestSpacing(images.fixed.geometry), FinestSpacing(InFixedUnits(images.moving.geometry, linear)));
}

// Differences of shape would pass for differences of contrast, so this follows the search, which ignores contrast.
class WeighingStage final : public Stage {
 public:
  explicit WeighingStage(const WeighingConstants& constants) : constants_(constants) {}

  std::string Name() const override { return "weighing"; }
  double Bytes(const Scales& /*scales*/, std::size_t /*channels*/) const override { return 0; }
  double Work(const Scales& /*scales*/) const override { return 0; }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    constexpr double kLeastWeight = 0.1;  // Less is not worth its passes.
    const Executor& executor = problem.executor;
    const std::size_t level = problem.FirstLevel(estimate, constants_.across);
    double total = 0;
    for (const ChannelPyramid& channel : problem.channels) {
      total += channel.weight;
    }
    for (ChannelPyramid& channel : problem.channels) {
      const Volume& fixed = channel.fixed[level];
      const Volume warped =
          Warped(executor, channel.moving[level], estimate.linear, estimate.FieldOn(executor, fixed.geometry));
      channel.likeness = ContrastLikeness(executor, {fixed, warped});
      if (IsPlane(fixed.geometry) && !channel.drawn) {
        const double agreement = StructuralAgreement(executor, {fixed, warped});
        problem.trust *= std::pow(std::clamp(agreement / constants_.enoughInPlane, 0.1, 1.0), channel.weight / total);
      }
      const double unlike = (constants_.like - *channel.likeness) / (constants_.like - constants_.unlike);
      const double like = std::clamp(1 - unlike, 0.0, 1.0);
      const double same = std::max((*channel.likeness - constants_.like) / (1 - constants_.like), 0.0);
      const double descriptors = same * constants_.sameDescriptors + (like - same) * constants_.likeDescriptors +
                                 (1 - like) * constants_.unlikeDescriptors;
      std::vector<Term>& terms = channel.terms = {{Metric::LocalCorrelation, like},
                                                  {Metric::SelfSimilarity, descriptors, kMostDescribedVoxels},
                                                  {Metric::GradientFields, (1 - like) * constants_.unlikeGradients}};
      terms.erase(
          std::remove_if(terms.begin(), terms.end(), [](const Term& term) { return term.weight < kLeastWeight; }),
          terms.end());
      std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) { return a.weight > b.weight; });
      // The descriptors would answer what the images do not share with patches that swell and shrink. In a plane such
      // patches are real, for tissue moves through it.
      problem.evenness += IsPlane(fixed.geometry) ? 0 : (1 - same) * channel.weight / total;
      problem.freedom *= std::pow(constants_.unlikeFreedom, channel.weight * std::clamp(unlike, 0.0, 2.0));
    }
    return estimate;
  }

 private:
  WeighingConstants constants_;
};

}  // namespace

LinearPlan PlanLinear(const RegistrationSettings& settings, const EngineConstants& constants) {
  LinearPlan plan{};
  plan.deforms = Deforms(settings.transform);
  plan.model = plan.deforms ? ModelOf(settings.linear) : settings.transform;
  plan.fine = settings.metric == Metric::Auto ? Metric::MutualInformation : settings.metric;
  // A local measure needs every voxel, which is too dear for hundreds of poses.
  plan.coarse = MeasureFor(plan.fine).traits().local ? Metric::MutualInformation : plan.fine;
  if (settings.metric == Metric::Auto) {
    plan.structure = Metric::SelfSimilarity;
    plan.detail = Metric::GradientFields;
  } else if (!plan.deforms && plan.fine != Metric::SelfSimilarity) {
    plan.witness = Metric::SelfSimilarity;
  }
  plan.initial = settings.initial;
  plan.search = settings.search;
  // A warp that is given has no linear stage to keep. That of the images then serves the verdict.
  plan.iterations = settings.initialWarp                   ? RegistrationSettings{}.iterations
                    : settings.linear == LinearStage::None ? 0
                                                           : settings.iterations;
  plan.constants = constants.linear;
  return plan;
}

DeformationPlan PlanDeformation(const ImagePair& images, const RegistrationSettings& settings, const Geometry& region,
                                const Affine& linear, const EngineConstants& constants) {
  const Geometry& fixed = images.fixed.geometry;
  const Geometry moving = InFixedUnits(images.moving.geometry, linear);
  const Metric metric = settings.metric == Metric::Auto ? Metric::SelfSimilarity : settings.metric;
  const MeasureTraits traits = MeasureFor(metric).traits();
  const bool kept = settings.transform == TransformModel::BSpline;
  // Under a measure of the whole image much of what seems to match does not, and only the stiffer B-spline stays true.
  const bool bySpline = kept || !traits.local;
  const double smoothness = settings.smoothness;
  const double voxel = SharedVoxel(images, linear);
  const double cell = voxel * std::max(smoothness * (bySpline ? kSplineCell : 1), 1.0);

  const auto stiffened = [&](SearchConstants search, double factor) {
    // In a plane a block has fewer voxels, and fewer neighbours to outvote its noise.
    search.penalty *= factor * (IsPlane(region) ? constants.weighing.planePenalty : 1);
    return search;
  };
  DeformationPlan plan{{region, cell}, metric, {}, stiffened(constants.look, 1), Metric::SelfSimilarity};
  // The whole image decides, so that the memory is known before its content is. A field has to fit beside a piece.
  const bool large = static_cast<double>(LevelGeometry(fixed, cell).Voxels()) > constants.flow.mostVoxels;
  plan.mostVoxels = constants.flow.mostVoxels / (large ? 4 : 1);
  plan.look.levels += IsPlane(region) ? 2 : 0;  // A plane of as many voxels is far more of them across.
  const double lookCell = Search(plan.look, plan.lookMetric).FinestCell({region, voxel});
  if (cell > lookCell || !traits.local) {
    plan.lookScales.emplace(region, lookCell);
  }
  if (settings.initialWarp && settings.iterations == 0) {
    return plan;
  }
  const auto pullOntoLandmarks = [&](double reach) {
    if (!images.landmarks.empty() && settings.iterations > 0) {
      plan.stages.push_back(MakeLandmarkPull(images.landmarks, constants.guide, reach));
    }
  };
  pullOntoLandmarks(constants.guide.firstReach);
  if (traits.searches && settings.iterations > 0) {
    SearchConstants search = stiffened(constants.search, smoothness);
    search.leastAgreement = IsPlane(region) ? constants.weighing.leastInPlane : search.leastAgreement;
    plan.stages.push_back(MakeSearchContest({search, metric}, constants.contest));
    pullOntoLandmarks(constants.guide.lastReach);
  }
  if (settings.metric == Metric::Auto) {
    plan.stages.push_back(std::make_unique<WeighingStage>(constants.weighing));
  }
  if (bySpline) {
    const double spacing = smoothness * kKnotSpacing * std::max(MeanSpacing(fixed), MeanSpacing(moving));
    // A spline that is kept is inverted and judged through its field, so there that has to follow it closely.
    const Geometry field = kept ? LevelGeometry(fixed, std::min(cell, 2 * voxel)) : LevelGeometry(region, cell);
    plan.stages.push_back(MakeSpline(constants.spline, {fixed, spacing, field}));
  } else {
    plan.stages.push_back(MakeTrend(constants.trend, constants.spline));
    pullOntoLandmarks(constants.guide.lastReach);
    // Below 1 the voxels cannot shrink, so the smoothing does. Above it, the steps shorten as the voxels grow.
    FlowConstants flow = constants.flow;
    flow.mostVoxels = plan.mostVoxels;
    flow.fieldVariance *= std::min(smoothness, 1.0);
    flow.evening *= std::min(smoothness, 1.0);
    flow.step /= std::max(smoothness, 1.0);
    // A plane, or a warp that is to be smooth, needs all of the last level's smoothing against noise.
    flow.lastVariance = IsPlane(region) ? 1 : std::min(flow.lastVariance * std::max(smoothness, 1.0), 1.0);
    flow.lastIterations = IsPlane(region) ? 1 : flow.lastIterations;
    plan.stages.push_back(MakeFlow(flow));
  }
  if (!kept) {
    pullOntoLandmarks(constants.guide.lastReach);
  }
  return plan;
}

RegistrationSettings PlanDraft(const ImagePair& images, RegistrationSettings settings, const Geometry& region,
                               const Affine& linear) {
  // The draft's error is cut into the scan as a sharp edge, which the result follows. So only a fine scan is coarsened.
  constexpr double kFewestAcross = 72;
  const double voxel = SharedVoxel(images, linear);
  const double coarsening = std::clamp(Scales(region, voxel).CellAt(kFewestAcross) / voxel, 1.0, 2.0);
  settings.transform = TransformModel::Deformable;
  settings.smoothness = std::max(settings.smoothness, coarsening);
  return settings;
}

}  // namespace cudafilters
