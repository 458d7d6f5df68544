#include "core/registration/conductor.h"

#include <deque>

#include "core/base/quasi_random.h"
#include "core/deformable/quality.h"
#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/linear/missing.h"
#include "core/registration/limits.h"
#include "core/registration/plan.h"
#include "core/resampling/inverse.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {
namespace {

// The share of a deformable registration's progress that the linear stage takes.
constexpr double kLinearShare = 0.2;

InputSummary Summarize(const ImageView& view, const std::optional<ImageView>& mask, const MaskedImage& image) {
  const VoxelStatistics& statistics = image.statistics();
  return {view.name,         mask ? std::optional(mask->name) : std::nullopt, view.geometry,
          statistics.usable, statistics.inMask - statistics.usable,           view.notes};
}

// The search and the coarse levels cost the same for any but the smallest images.
JobCost CostOf(const ImagePair& images, const RegistrationSettings& settings) {
  const double voxels = ValuesIn(images.fixed);
  JobCost cost{0.3 + std::min(2.7, 1e-5 * voxels) + 1e-7 * (voxels + ValuesIn(images.moving)), 8e-3};
  if (Deforms(settings.transform)) {
    cost.work += (std::min(8.0, 3e-5 * voxels) + 1.2e-5 * voxels) * static_cast<double>(1 + images.channels.size());
    cost.latency += 20e-3;
  }
  for (const Channel& channel : images.channels) {
    cost.With(channel.fixed).With(channel.moving);
  }
  return cost.With(images.fixed).With(images.moving).With(images.fixedMask).With(images.movingMask);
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

// Runs the plan's stages in turn, and gathers what they find in the result.
class Conductor {
 public:
  Conductor(const Executor& executor, const Context& context, const ImagePair& images, const EngineConstants& constants,
            RegistrationResult& result)
      : executor_(executor), context_(context), images_(images), constants_(constants), result_(result) {}

  // `fraction` is of the linear stage.
  void Observe(const char* phase, double fraction, bool ended) {
    if (ended) {
      Finish(phase);
    }
    executor_.Progress(fraction * (Deforms(result_.settings.transform) ? kLinearShare : 1), phase);
  }

  void Finish(const char* phase) {
    executor_.Wait();
    timer_.Finish(phase);
    result_.seconds = timer_.seconds();
  }

  void Align(ResidentPair& pair) {
    LinearPlan plan = PlanLinear(result_.settings, constants_);
    LeaveOutPadding(pair);
    LinearResult linear = AlignLinearly(executor_, pair, plan, [&](auto... news) { Observe(news...); });
    if (linear.verdict.Doubtful() && plan.structure && plan.search && plan.iterations > 0 &&
        (images_.fixedMask || images_.movingMask)) {
      // A mask hides the outline by which the search finds a pose from afar.
      plan.hints = {Realign(ResidentPair(executor_, {images_.fixed, images_.moving}), plan).transform};
      linear = Realign(pair, plan);
    }
    if (plan.deforms || plan.model > TransformModel::Rigid) {
      RestoreSharedOutline(pair, linear.transform);
      DropLoneOutline(pair, plan, linear);
    }
    for (const auto& [image, summary] :
         {std::pair(&pair.fixed, &result_.fixed), std::pair(&pair.moving, &result_.moving)}) {
      summary->blank = image->blank();
      summary->missingVoxels = summary->usableVoxels - image->statistics().usable;
    }
    result_.plan = std::move(linear.steps);
    result_.transform = linear.transform;
    result_.keptStart = linear.keptStart;
    result_.verdict = std::move(linear.verdict);
    result_.stages = std::move(linear.stages);
    if (plan.deforms) {
      Deform(pair, linear.region);
      Finish("deform");
    } else {
      result_.chain = result_.transform;
      result_.inverse = Inverse(result_.transform);
    }
    result_.settings.metric = result_.plan.back().metrics.front();
  }

 private:
  std::array<bool, 2> AreCts(const ImageView& fixed, const ImageView& moving) const {
    return {DefaultFill(fixed, context_) == kHounsfieldAir, DefaultFill(moving, context_) == kHounsfieldAir};
  }

  LinearResult Realign(const ResidentPair& pair, const LinearPlan& plan) const {
    return AlignLinearly(executor_, pair, plan, [&](auto... /*news*/) { executor_.ThrowIfCancelled(); });
  }

  // An affine map can stretch an outline onto another that it has nothing to do with, and so hide that it is lone. A
  // rigid one makes the smaller of two subjects seem lone. So a suspect is left out on trial, and aligned by what is
  // inside.
  void DropLoneOutline(ResidentPair& pair, LinearPlan plan, LinearResult& linear) const {
    std::optional<LoneOutline> lone = FindLoneOutline(pair, linear.transform);
    lone = lone ? lone : FindLoneOutline(pair, linear.unstretched, 0.65);
    if (!lone) {
      return;
    }
    MaskedImage& image = pair.*lone->image;
    const Blank before = image.blank();
    image.LeaveOut(lone->blank);
    plan.hints = {linear.transform, linear.unstretched};
    // A pose that may not stretch, or move at all, cannot clear the suspect. Then the trial serves only to decide.
    const bool asPlanned = plan.model > TransformModel::Rigid && plan.iterations > 0;
    plan.model = asPlanned ? plan.model : TransformModel::Affine;
    plan.iterations = asPlanned ? plan.iterations : RegistrationSettings{}.iterations;
    LinearResult inside = Realign(pair, plan);
    image.LeaveOut(before);
    if (const std::optional<LoneOutline> still = FindLoneOutline(pair, inside.transform);
        still && still->image == lone->image) {
      image.LeaveOut(lone->blank);
      if (asPlanned) {
        linear = std::move(inside);
      }
    }
  }

  void Deform(const ResidentPair& pair, const Geometry& region) {
    const RegistrationSettings& settings = result_.settings;
    const Affine& linear = result_.transform;
    std::deque<ResidentPair> extras;
    double totalWeight = 1;
    for (const Channel& channel : images_.channels) {
      extras.emplace_back(executor_, ImagePair{channel.fixed, channel.moving, images_.fixedMask, images_.movingMask},
                          Concat("channel ", extras.size() + 2, " "));
      RequireOverlap(channel, region, linear, extras.size() + 1);
      LeaveOutPadding(extras.back());
      if (const std::optional<LoneOutline> lone = FindLoneOutline(extras.back(), linear)) {
        (extras.back().*lone->image).LeaveOut(lone->blank);
      }
      totalWeight += channel.weight;
    }

    const DeformationPlan plan = PlanDeformation(images_, settings, region, linear, constants_);
    const double effort = static_cast<double>(settings.iterations) / RegistrationSettings{}.iterations;
    Problem problem{executor_, plan.scales, settings.transform, effort, {}};
    problem.channels.emplace_back(executor_, pair, plan.scales, linear, plan.metric, 1 / totalWeight,
                                  AreCts(images_.fixed, images_.moving));
    for (const Channel& channel : images_.channels) {
      problem.channels.emplace_back(executor_, extras.front(), plan.scales, linear, plan.metric,
                                    channel.weight / totalWeight, AreCts(channel.fixed, channel.moving));
      extras.pop_front();
    }

    double work = 0;
    for (const std::unique_ptr<Stage>& stage : plan.stages) {
      work += stage->Work(plan.scales);
    }
    Estimate estimate{linear};
    double done = 0;
    for (const std::unique_ptr<Stage>& stage : plan.stages) {
      const double share = stage->Work(plan.scales) / work;
      problem.progress = [&](double part) {
        executor_.Progress(kLinearShare + (0.95 - kLinearShare) * (done + part * share), "deform");
      };
      estimate = stage->Improve(problem, std::move(estimate));
      result_.plan.push_back({stage->Name(), settings.transform, {}});
      for (const Term& term : problem.channels.front().terms) {
        result_.plan.back().metrics.push_back(term.metric);
      }
      done += share;
    }
    result_.stages.insert(result_.stages.end(), problem.records.begin(), problem.records.end());
    Deliver(std::move(estimate), problem.channels.front().fixed.back());
    for (const ChannelPyramid& channel : problem.channels) {
      result_.deformation->channels.push_back(
          {channel.terms.front().metric, channel.weight * totalWeight, channel.likeness});
    }
  }

  // Makes the two transforms of an estimate, and judges them in the tissue of `fixed`.
  void Deliver(Estimate estimate, const Volume& fixed) {
    Field& field = *estimate.field;
    field = Padded(executor_, field);
    const bool bySpline = result_.settings.transform == TransformModel::BSpline;
    if (!bySpline) {
      Unfold(executor_, field);
    }
    const Geometry& image = images_.fixed.geometry;
    const TransformChain forward = bySpline ? *estimate.spline : RoundToChain(executor_, field, image);
    Field inverse = Invert(executor_, field).field;
    const TransformChain backward = RoundToChain(executor_, inverse, image);
    result_.deformation = MeasureQuality(executor_, fixed, image.spacing, field, inverse);
    result_.deformation->grid = forward.steps().front().field.geometry;
    result_.deformation->inverseGrid = inverse.grid;
    result_.chain = forward.Then(estimate.linear);
    result_.inverse = TransformChain(Inverse(estimate.linear)).Then(backward);
    AddDoubts(*result_.deformation, result_.verdict);
  }

  const Executor& executor_;
  const Context& context_;
  const ImagePair& images_;
  const EngineConstants& constants_;
  RegistrationResult& result_;
  PhaseTimer timer_;
};

}  // namespace

RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings,
                            const std::optional<MutableImageView>& warped, const Context& context,
                            const EngineConstants& constants) {
  Validate(settings);
  ValidateChannels(images, settings);
  if (warped && settings.fill && !Holds(warped->pixels.type, *settings.fill)) {
    throw InputError(Concat("The fill value ", *settings.fill,
                            " does not fit the warped image's pixel type; choose a value that the type can hold."));
  }
  RegistrationResult result;
  result.settings = settings;

  const Executor executor(Settle(context, CostOf(images, settings).With(warped)));
  Conductor conductor(executor, context, images, constants, result);
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  if (Deforms(settings.transform)) {
    RequireRoomToDeform(executor, images, settings);
  }
  conductor.Observe("load", 0, false);

  ResidentPair pair(executor, images);
  result.fixed = Summarize(images.fixed, images.fixedMask, pair.fixed);
  result.moving = Summarize(images.moving, images.movingMask, pair.moving);
  result.centre = images.fixed.geometry.Centre();
  result.settings.fill = settings.fill ? *settings.fill : DefaultFill(images.moving, context);
  conductor.Observe("load", 0.05, true);

  conductor.Align(pair);

  if (warped) {
    const ResidentOutput output(executor, *warped, "The warped image");
    Resample(executor, pair.moving.image(), output, {result.chain, Interpolation::Linear, *result.settings.fill});
    output.Deliver();
    conductor.Finish("warp");
  }
  executor.Progress(1, result.seconds.back().first);
  return result;
}

RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings,
                            const std::optional<MutableImageView>& warped, const Context& context) {
  return Register(images, settings, warped, context, {});
}

}  // namespace cudafilters
