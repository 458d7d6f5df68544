#include "core/registration/deformer.h"

#include "core/base/quasi_random.h"
#include "core/deformable/delivery.h"
#include "core/deformable/quality.h"
#include "core/deformable/second_look.h"
#include "core/image/fill.h"
#include "core/linear/content.h"
#include "core/linear/missing.h"

namespace cudafilters {
namespace {

void RequireOverlap(const Channel& channel, const Geometry& region, const Affine& linear, const std::string& subject) {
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
  throw InputError(subject + " do not overlap those of the first pair; give images that lie in the same places.");
}

// The part of the moving content that the fixed one can reach, or all of it if that is next to nothing.
Geometry Reachable(const LinearResult& linear) {
  constexpr double kMargin = 1.3;
  constexpr std::int64_t kFewestAcross = 4;
  const Geometry& moving = linear.movingRegion;
  const Mat3 edges = moving.PhysicalToIndex().linear * linear.transform.linear *
                     linear.region.IndexToPhysical().linear * Diagonal(ToVec3(linear.region.size));
  Vec3 reach;
  for (int axis = 0; axis < 3; ++axis) {
    reach[axis] = 0.5 * kMargin * (std::abs(edges[axis][0]) + std::abs(edges[axis][1]) + std::abs(edges[axis][2]));
  }
  Content content{};
  content.box = {moving.IndexToPhysical().linear * Diagonal(reach), linear.transform(linear.region.Centre())};
  const Geometry part = ContentGrid(moving, content);
  for (int axis = 0; axis < 3; ++axis) {
    if (part.size[axis] < std::min(kFewestAcross, moving.size[axis])) {
      return moving;
    }
  }
  return part;
}

// Whether every front end can hand it back as it is.
bool IsPortable(const TransformStep& step) {
  using Kind = TransformStep::Kind;
  return step.kind == Kind::Linear ||
         (step.field.location == Location::Host &&
          (step.kind == Kind::Displacement || (step.kind == Kind::BSpline && step.splineOrder == 3)));
}

Estimate RunStages(const DeformationPlan& plan, Problem& problem, Estimate estimate, const Deformer::Progress& progress,
                   std::vector<PlanStep>& steps) {
  double work = 0;
  for (const std::unique_ptr<Stage>& stage : plan.stages) {
    work += stage->Work(plan.scales);
  }
  double done = 0;
  for (const std::unique_ptr<Stage>& stage : plan.stages) {
    const double share = stage->Work(plan.scales) / work;
    problem.progress = [&](double part) { progress(done + part * share); };
    estimate = stage->Improve(problem, std::move(estimate));
    steps.push_back({stage->Name(), problem.model, {}});
    for (const Term& term : problem.channels.front().terms) {
      steps.back().metrics.push_back(term.metric);
    }
    done += share;
  }
  problem.progress = [](double /*part*/) {};
  return estimate;
}

}  // namespace

Deformer::Deformer(const Executor& executor, const Context& context, const ImagePair& images, const ResidentPair& pair,
                   const ResidentPair& fitted, const LinearResult& linear, std::optional<Channel> guide,
                   const EngineConstants& constants, RegistrationResult& result)
    : executor_(executor),
      context_(context),
      images_(images),
      pair_(pair),
      fitted_(fitted),
      linear_(linear),
      guide_(std::move(guide)),
      constants_(constants),
      result_(result),
      plan_(PlanDeformation(images, result.settings, linear.region, result.transform, constants)),
      problem_(Prepare(fitted, plan_, result.settings, result.transform, false)),
      estimate_{result.transform} {}

Problem Deformer::Prepare(const ResidentPair& first, const DeformationPlan& plan, const RegistrationSettings& settings,
                          const Affine& linear, bool backwards) const {
  const Affine forwards = backwards ? Inverse(linear) : linear;
  double totalWeight = 1;
  for (const Channel& channel : images_.channels) {
    totalWeight += channel.weight;
  }
  const double effort = static_cast<double>(settings.iterations) / RegistrationSettings{}.iterations;
  Problem problem{executor_, plan.scales, settings.transform, effort, [](double /*part*/) {}};
  problem.endsInTissue = EndsInTissue(first.fixed) || EndsInTissue(first.moving);
  problem.start = backwards ? Inverse(result_.settings.initial) : result_.settings.initial;
  const auto add = [&](const ResidentPair& pair, const Channel& channel, Metric metric, double weight) {
    const std::array cts{IsCt(channel.fixed, context_), IsCt(channel.moving, context_)};
    problem.channels.emplace_back(executor_, pair, plan.scales, linear, metric, weight, cts, backwards);
  };
  add(first, {images_.fixed, images_.moving}, plan.metric, 1 / totalWeight);
  for (const Channel& channel : images_.channels) {
    const std::string name = Concat("channel ", problem.channels.size() + 1);
    ResidentPair pair(executor_, {channel.fixed, channel.moving, images_.fixedMask, images_.movingMask}, name + " ");
    RequireOverlap(channel, linear_.region, forwards, "The images of " + name);
    if (LeaveOutPadding(pair) && OutlineStaysBehind(pair, forwards)) {
      LeaveOutBlank(pair);
    }
    LeaveOutLoneOutline(pair, forwards);
    add(pair, channel, plan.metric, channel.weight / totalWeight);
  }
  if (guide_) {
    RequireOverlap(*guide_, linear_.region, forwards, "The guiding labels");
    add(ResidentPair(executor_, {guide_->fixed, guide_->moving}, "guiding "), *guide_, plan.metric,
        constants_.guide.labels * guide_->weight);
    problem.channels.back().drawn = true;
  }
  return problem;
}

TransformChain Deformer::Deform(const Progress& progress, const std::function<void(const char*)>& finish) {
  const RegistrationSettings& settings = result_.settings;
  if (settings.initialWarp) {
    // A warp that is kept is inverted and judged all over the fixed image.
    const Geometry grid =
        LevelGeometry(plan_.stages.empty() ? images_.fixed.geometry : linear_.region, plan_.scales.cells.back());
    estimate_.field = SampleField(executor_, settings.initialWarp->Then(Inverse(estimate_.linear)), grid);
    RequireFinite(executor_, *estimate_.field, "The initial transform");
  }
  estimate_ = RunStages(plan_, problem_, std::move(estimate_), progress, result_.plan);
  result_.stages.insert(result_.stages.end(), problem_.records.begin(), problem_.records.end());
  std::vector<ChannelSummary> channels;
  for (std::size_t index = 0; index <= images_.channels.size(); ++index) {
    const ChannelPyramid& channel = problem_.channels[index];
    channels.push_back(
        {channel.terms.front().metric, index > 0 ? images_.channels[index - 1].weight : 1, channel.likeness});
  }
  finish("deform");
  if (&fitted_ != &pair_) {
    problem_.channels.clear();
    problem_.channels = Prepare(pair_, plan_, settings, estimate_.linear, false).channels;
  }
  const SecondLook look = LookAgain();
  finish("verdict");
  TransformChain resident = MakeTransforms();
  DeformationSummary& summary = result_.deformation.value();
  summary.channels = std::move(channels);
  summary.secondLook = look;
  AddDoubts(summary, result_.verdict);
  finish("deform");
  return resident;
}

SecondLook Deformer::LookAgain() {
  // A smooth warp's levels are too coarse to show its faults, and those of a global measure keep their shading.
  std::optional<Problem> own;
  if (plan_.lookScales) {
    own.emplace(Prepare(pair_, {*plan_.lookScales, plan_.lookMetric}, result_.settings, estimate_.linear, false));
  }
  return TakeSecondLook(own ? *own : problem_, estimate_, {plan_.look, plan_.lookMetric},
                        images_.fixed.geometry.spacing);
}

TransformChain Deformer::MakeTransforms() {
  const RegistrationSettings& settings = result_.settings;
  const std::optional<TransformChain>& start = settings.initialWarp;
  const bool judged = plan_.stages.empty();
  const bool given = judged && std::all_of(start.value().steps().begin(), start.value().steps().end(), IsPortable);
  const bool isSpline = estimate_.spline && settings.transform == TransformModel::BSpline;
  DeliverySettings wanted{images_.fixed.geometry};
  wanted.stores = !given && !isSpline;
  wanted.unfolds = wanted.stores && !judged;
  wanted.mostVoxels = plan_.mostVoxels;
  // Only an error map has further use for the field and the finest level.
  wanted.frugal = plan_.scales.FinestVoxels() > wanted.mostVoxels && !settings.errorMap;
  if (wanted.frugal) {
    problem_.DropFinestLevel();
  }
  const Delivery delivery = Deliver(executor_, estimate_.field.value(), problem_.channels.front().fixed.back(), wanted);
  result_.chain = given ? start.value() : (isSpline ? *estimate_.spline : delivery.forward).Then(estimate_.linear);
  result_.inverse = TransformChain(Inverse(estimate_.linear)).Then(delivery.inverse);
  result_.deformation = delivery.summary;
  if (isSpline) {
    result_.deformation->grid = result_.chain.steps().front().field.geometry;
  }
  return wanted.stores ? delivery.resident.Then(estimate_.linear) : result_.chain;
}

// The runs of an error map take the defaults, so that they share no unsuitable choice with the result. Only their
// memory follows its own.
RegistrationSettings Deformer::WitnessSettings() const {
  RegistrationSettings settings;
  settings.transform = TransformModel::Deformable;
  settings.smoothness = std::clamp(result_.settings.smoothness, 1.0, 2.0);
  return settings;
}

Witnesses Deformer::RunBackwards(const Progress& progress) const {
  ImagePair swapped{images_.moving, images_.fixed};
  for (const Landmark& landmark : images_.landmarks) {
    swapped.landmarks.push_back({landmark.moving, landmark.fixed});
  }
  const Affine back = Inverse(linear_.transform);
  const DeformationPlan plan = PlanDeformation(swapped, WitnessSettings(), Reachable(linear_), back, constants_);
  Problem problem = Prepare(pair_, plan, WitnessSettings(), back, true);
  std::vector<PlanStep> steps;
  Estimate backward = RunStages(plan, problem, {back}, progress, steps);
  return {std::move(backward), problem.trust};
}

Estimate Deformer::GoFurther(const Progress& progress) const {
  EngineConstants looser = constants_;
  for (double* stiffness : {&looser.search.penalty, &looser.flow.fieldVariance, &looser.flow.evening}) {
    *stiffness /= 2;
  }
  const DeformationPlan plan = PlanDeformation(images_, WitnessSettings(), linear_.region, estimate_.linear, looser);
  Problem problem = Prepare(pair_, plan, WitnessSettings(), estimate_.linear, false);
  Estimate start{estimate_.linear, estimate_.FieldOn(executor_, problem.channels.front().fixed.back().geometry)};
  std::vector<PlanStep> steps;
  return RunStages(plan, problem, std::move(start), progress, steps);
}

void Deformer::MapError(const Progress& progress) {
  const bool deformed = estimate_.field.has_value();
  Witnesses witnesses = RunBackwards([&](double part) { progress(deformed ? part / 2 : part); });
  if (deformed) {
    witnesses.further = GoFurther([&](double part) { progress((1 + part) / 2); });
  }
  const Geometry& grid = images_.fixed.geometry;
  const ErrorBound bound =
      BoundError(problem_, estimate_, witnesses, grid, deformed ? constants_.bound : constants_.linearBound);
  const auto voxels = std::make_shared<std::vector<float>>(bound.map.voxels.ToVector());
  result_.errorMap = {ViewOf(voxels->data(), grid), voxels, bound.mean};
}

}  // namespace cudafilters
