#include "core/deformable/deformation.h"

#include <deque>

#include "core/base/quasi_random.h"
#include "core/convolution/pyramid.h"
#include "core/deformable/contrast.h"
#include "core/deformable/limits.h"
#include "core/deformable/problem.h"
#include "core/deformable/quality.h"
#include "core/resampling/inverse.h"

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

void RequireOverlap(const Channel& channel, const Geometry& region, const Affine& linear, std::size_t number) {
  constexpr int kDraws = 10000;
  const Affine toFixed = channel.fixed.geometry.PhysicalToIndex() * region.IndexToPhysical();
  const Affine toMoving = channel.moving.geometry.PhysicalToIndex() * linear * region.IndexToPhysical();
  for (int draw = 0; draw < kDraws; ++draw) {
    const Vec3 index = Diagonal(ToVec3(region.size) - Vec3{{1, 1, 1}}) * HashedPoint(draw);
    if (IsInside(toFixed(index), channel.fixed.geometry.size) &&
        IsInside(toMoving(index), channel.moving.geometry.size)) {
      return;
    }
  }
  throw InputError(Concat("The images of channel ", number,
                          " do not overlap those of the first pair; give images that lie in the same places."));
}

}  // namespace

void Deform(const Executor& executor, const ImagePair& images, const ResidentPair& pair, const Geometry& region,
            RegistrationResult& result) {
  const RegistrationSettings& settings = result.settings;
  const Geometry& fixedGrid = images.fixed.geometry;
  const Geometry movingGrid = InFixedUnits(images.moving.geometry, result.transform);

  std::deque<ResidentPair> extras;
  std::vector<ChannelSummary> channels;
  double totalWeight = 0;
  const auto choose = [&](const ResidentPair& scans, Metric metric, double weight) {
    ChannelSummary& channel = channels.emplace_back(ChannelSummary{metric, weight, {}});
    if (metric == Metric::Auto || metric == Metric::LocalCorrelation) {
      channel.likeness = Likeness(executor, scans, region, result.transform);
      channel.metric = *channel.likeness >= kLeastLikeness ? Metric::LocalCorrelation : Metric::GradientFields;
    }
    totalWeight += weight;
  };
  choose(pair, settings.metric, 1);
  for (const Channel& channel : images.channels) {
    extras.emplace_back(executor, ImagePair{channel.fixed, channel.moving, images.fixedMask, images.movingMask},
                        Concat("channel ", channels.size() + 1, " "));
    RequireOverlap(channel, region, result.transform, channels.size() + 1);
    choose(extras.back(), settings.metric, channel.weight);
  }

  const bool bySpline =
      settings.transform == TransformModel::BSpline || !std::all_of(channels.begin(), channels.end(), CanFlow);
  const double voxel = std::max(FinestSpacing(fixedGrid), FinestSpacing(movingGrid));
  const double cell = voxel * std::max(settings.smoothness * (bySpline ? kSplineCell : 1), 1.0);
  Problem problem{executor, {region, cell}, result.transform, settings};
  for (std::size_t index = 0; index < channels.size(); ++index) {
    problem.channels.emplace_back(executor, index == 0 ? pair : extras[index - 1], problem.scales, result.transform,
                                  channels[index].metric, channels[index].weight / totalWeight);
  }
  extras.clear();

  TransformChain forward;
  Field field;
  const Volume& finest = problem.channels.front().fixed.back();
  if (bySpline) {
    const double spacing =
        settings.smoothness * kKnotSpacing * std::max(MeanSpacing(fixedGrid), MeanSpacing(movingGrid));
    const TransformStep controls = ToChain(executor, FitSpline(problem, fixedGrid, spacing)).steps().front();
    forward = TransformChain::BSpline(controls.field, 3, controls.owner);
    // A spline that is kept is inverted and judged through this field, so there it has to follow the spline closely.
    const bool kept = settings.transform == TransformModel::BSpline;
    field = SampleField(executor, forward,
                        kept ? LevelGeometry(fixedGrid, std::min(cell, 2 * voxel)) : LevelGeometry(region, cell));
  } else {
    field = FitFlow(problem);
  }
  field = Padded(executor, field);
  if (settings.transform == TransformModel::Deformable) {
    Unfold(executor, field);
    forward = ToChain(executor, field);
  }
  const Field inverse = Invert(executor, field).field;

  result.deformation = MeasureQuality(executor, finest, fixedGrid.spacing, field, inverse);
  result.deformation->channels = channels;
  result.deformation->grid = forward.steps().front().field.geometry;
  result.deformation->inverseGrid = inverse.grid;
  result.settings.metric = channels.front().metric;
  result.stages.insert(result.stages.end(), problem.stages.begin(), problem.stages.end());
  result.chain = forward.Then(result.transform);
  result.inverse = TransformChain(Inverse(result.transform)).Then(ToChain(executor, inverse));
}

}  // namespace cudafilters
