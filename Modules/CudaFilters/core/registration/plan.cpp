#include "core/registration/plan.h"

#include "core/similarity/local_correlation.h"

namespace cudafilters {
namespace {

// T1 scans of different subjects reach 0.97 or more, and T1 with FLAIR up to 0.85. To take unlike contrasts for like
// ones does far more harm than the reverse.
constexpr double kLeastLikeness = 0.93;
// In voxels, at a smoothness of 1.
constexpr double kKnotSpacing = 8;
constexpr double kSplineCell = 1.5;

// The geometric mean of the spacings along the axes that have more than one voxel.
double MeanSpacing(const Geometry& grid) {
  double product = 1;
  double axes = 0;
  for (int axis = 0; axis < 3; ++axis) {
    product *= grid.size[axis] > 1 ? grid.spacing[axis] : 1;
    axes += grid.size[axis] > 1 ? 1 : 0;
  }
  return std::pow(product, 1 / axes);
}

// Under any other metric much of what seems to match does not, and only the stiffer B-spline stays true.
bool CanFlow(const ChannelSummary& channel) {
  return channel.metric == Metric::LocalCorrelation;
}

// The moving image's grid with its spacing in the fixed image's units, to the nearest power of two.
Geometry InFixedUnits(Geometry moving, const Affine& linear) {
  const double doublings = std::round(std::log2(std::abs(Determinant(linear.linear))) / moving.dimension);
  moving.spacing = std::exp2(-doublings) * moving.spacing;
  return moving;
}

// Differences of shape would pass for differences of contrast, so the images are first deformed coarsely by a measure
// that ignores contrast.
double Likeness(const Executor& executor, const ResidentPair& pair, const Geometry& region, const Affine& linear,
                const FlowConstants& flow) {
  constexpr double kCellsAcross = 56;
  const Scales scales(region, std::max(LongestSide(region) / kCellsAcross, FinestSpacing(region)));
  Problem problem{executor, scales, TransformModel::Deformable, 0.5, [](double /*share*/) {}};
  problem.channels.emplace_back(executor, pair, scales, linear, Metric::GradientFields, 1);
  const Estimate estimate = MakeFlow(flow)->Improve(problem, {linear});
  Forces forces(executor, problem.channels, scales.cells.size() - 1, linear);
  forces.WarpBy(*estimate.field);
  return ContrastLikeness(executor, forces.pair(0));
}

}  // namespace

LinearPlan PlanLinear(const RegistrationSettings& settings) {
  LinearPlan plan{};
  plan.model = std::min(settings.transform, TransformModel::Affine);
  plan.deforms = Deforms(settings.transform);
  plan.fine = settings.metric == Metric::Auto ? Metric::MutualInformation : settings.metric;
  // A local metric needs every voxel, which is too dear for hundreds of poses.
  plan.coarse = MeasureFor(plan.fine).traits().local ? Metric::MutualInformation : plan.fine;
  plan.initial = settings.initial;
  plan.search = settings.search;
  plan.iterations = settings.iterations;
  return plan;
}

ChannelSummary PlanChannel(const Executor& executor, const ResidentPair& pair, Metric requested, double weight,
                           const Geometry& region, const Affine& linear, const EngineConstants& constants) {
  if (requested != Metric::Auto) {
    return {requested, weight, {}};
  }
  const double likeness = Likeness(executor, pair, region, linear, constants.flow);
  return {likeness >= kLeastLikeness ? Metric::LocalCorrelation : Metric::GradientFields, weight, likeness};
}

DeformationPlan PlanDeformation(const ImagePair& images, const RegistrationSettings& settings,
                                const std::vector<ChannelSummary>& channels, const Geometry& region,
                                const Affine& linear, const EngineConstants& constants) {
  const Geometry& fixed = images.fixed.geometry;
  const Geometry moving = InFixedUnits(images.moving.geometry, linear);
  const bool kept = settings.transform == TransformModel::BSpline;
  const bool bySpline = kept || !std::all_of(channels.begin(), channels.end(), CanFlow);
  const double voxel = std::max(FinestSpacing(fixed), FinestSpacing(moving));
  const double cell = voxel * std::max(settings.smoothness * (bySpline ? kSplineCell : 1), 1.0);
  DeformationPlan plan{{region, cell}, {}};
  if (bySpline) {
    const double spacing = settings.smoothness * kKnotSpacing * std::max(MeanSpacing(fixed), MeanSpacing(moving));
    // A spline that is kept is inverted and judged through its field, so there that has to follow it closely.
    const Geometry field = kept ? LevelGeometry(fixed, std::min(cell, 2 * voxel)) : LevelGeometry(region, cell);
    plan.stages.push_back(MakeSpline(constants.spline, {fixed, spacing, field}));
  } else {
    // A smoothness above 1 has made the voxels larger instead.
    FlowConstants flow = constants.flow;
    flow.fieldVariance *= std::min(settings.smoothness, 1.0);
    plan.stages.push_back(MakeFlow(flow));
  }
  return plan;
}

}  // namespace cudafilters
