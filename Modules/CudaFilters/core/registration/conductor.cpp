#include "core/registration/conductor.h"

#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/linear/lettering.h"
#include "core/linear/missing.h"
#include "core/registration/deformer.h"
#include "core/registration/guidance.h"
#include "core/registration/limits.h"
#include "core/registration/plan.h"
#include "core/resampling/resident_resample.h"
#include "core/resampling/transform_points.h"
#include "core/resampling/volumes.h"

namespace cudafilters {
namespace {

InputSummary Summarize(const Executor& executor, const ImageView& view, const std::optional<ImageView>& mask,
                       const MaskedImage& image) {
  const VoxelStatistics& statistics = image.statistics();
  return {view.name,
          mask ? std::optional(mask->name) : std::nullopt,
          view.geometry,
          statistics.usable,
          statistics.inMask - statistics.usable,
          view.notes,
          Checksum(executor, image.image())};
}

int Deformations(const RegistrationSettings& settings) {
  return (Deforms(settings.transform) ? 1 : 0) + (settings.errorMap ? 1 : 0);
}

// The search and the coarse levels cost the same for any but the smallest images.
JobCost CostOf(const ImagePair& images, const RegistrationSettings& settings) {
  const double voxels = ValuesIn(images.fixed);
  JobCost cost{0.3 + std::min(2.7, 1e-5 * voxels) + 1e-7 * (voxels + ValuesIn(images.moving)), 8e-3};
  cost.work += Deformations(settings) * (std::min(8.0, 3e-5 * voxels) + 1.2e-5 * voxels) *
               static_cast<double>(1 + images.channels.size());
  cost.latency += Deformations(settings) * 20e-3;
  for (const Channel& channel : images.channels) {
    cost.With(channel.fixed).With(channel.moving);
  }
  return cost.With(images.fixed).With(images.moving).With(images.fixedMask).With(images.movingMask);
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
    executor_.Progress(fraction * LinearShare(), phase);
  }

  void Finish(const char* phase) {
    executor_.Wait();
    timer_.Finish(phase);
    result_.seconds = timer_.seconds();
  }

  // Returns the result's transform, as the executor reads it soonest.
  TransformChain Run(ResidentPair& pair) {
    const RegistrationSettings& settings = result_.settings;
    const Guidance guidance(images_, context_);
    const LinearResult linear = Align(pair, guidance);
    result_.chain = result_.transform;
    result_.inverse = Inverse(result_.transform);
    TransformChain resident = Deformations(settings) > 0 ? Deform(pair, linear, guidance) : result_.chain;
    guidance.Report(linear.region, result_);
    if (result_.verdict.Doubtful() && settings.metric != Metric::Auto && settings.iterations > 0) {
      result_.verdict.doubts.push_back(Concat("the metric ", settings.metric, " may not suit these images"));
    }
    result_.settings.metric = result_.plan.back().metrics.front();
    return resident;
  }

 private:
  // Of the progress. A deformation takes about four times as long as the linear stage.
  double LinearShare() const { return 1.0 / (1 + 4 * Deformations(result_.settings)); }

  LinearResult Align(ResidentPair& pair, const Guidance& guidance) {
    const RegistrationSettings& settings = result_.settings;
    LinearPlan plan = PlanLinear(settings, constants_);
    const bool steered = plan.iterations > 0 && !settings.initialWarp;
    const std::optional<GuidedPose> guided = steered ? guidance.Pose(plan.initial, plan.model) : std::nullopt;
    plan.initial = guided ? guided->transform : plan.initial;
    const bool endAlike = LeaveOutPadding(pair);
    LinearResult linear = AlignLinearly(executor_, pair, plan, [&](auto... news) { Observe(news...); });
    if (endAlike) {
      DropStillOutline(pair, plan, linear);
    }
    if (linear.verdict.Doubtful() && plan.structure && plan.search && plan.iterations > 0 &&
        (images_.fixedMask || images_.movingMask)) {
      // A mask hides the outline by which the search finds a pose from afar.
      plan.hints = {Realign(ResidentPair(executor_, {images_.fixed, images_.moving}), plan).transform};
      linear = Realign(pair, plan);
    }
    if (guided && guided->Rejects(linear.transform)) {
      // The images have another peak, but the guides say which is meant. They refine it only if they leave it near.
      plan.search = false;
      linear = Realign(pair, plan);
      plan.iterations = guided->Rejects(linear.transform) ? 0 : plan.iterations;
      linear = plan.iterations == 0 ? Realign(pair, plan) : linear;
    }
    if (plan.deforms || plan.model > TransformModel::Rigid) {
      RestoreSharedOutline(pair, linear.transform);
      DropLoneOutline(pair, plan, linear);
    }
    if (plan.deforms) {
      DropBite(pair, linear, guidance);
    }
    for (const auto& [image, summary] :
         {std::pair(&pair.fixed, &result_.fixed), std::pair(&pair.moving, &result_.moving)}) {
      summary->blank = image->blank();
      summary->missingVoxels = summary->usableVoxels - image->statistics().usable;
    }
    result_.plan = linear.steps;
    result_.transform = settings.initialWarp ? settings.initial : linear.transform;
    result_.keptStart = linear.keptStart || settings.initialWarp;
    result_.verdict = linear.verdict;
    result_.stages = linear.stages;
    return linear;
  }

  TransformChain Deform(ResidentPair& pair, LinearResult linear, const Guidance& guidance) {
    const RegistrationSettings& settings = result_.settings;
    if (settings.transform <= TransformModel::Rigid) {
      // A rigid pose does not mind a lone outline, but the deformation that bounds its error does.
      RestoreSharedOutline(pair, linear.transform);
      LeaveOutLoneOutline(pair, linear.transform);
    }
    const auto reporter = [&](int done, const char* phase) {
      return [this, done, phase](double part) {
        executor_.Progress(LinearShare() + (0.95 - LinearShare()) * (done + part) / Deformations(result_.settings),
                           phase);
      };
    };
    Volume stripped;
    const std::optional<ResidentPair> alike = ShareLoneOutline(pair, linear, guidance, stripped);
    Deformer deformer(executor_, context_, images_, pair, alike ? *alike : pair, linear, guidance.channel(), constants_,
                      result_);
    TransformChain resident = result_.chain;
    if (Deforms(settings.transform)) {
      resident = deformer.Deform(reporter(0, "deform"), [this](const char* phase) { Finish(phase); });
    }
    if (settings.errorMap) {
      deformer.MapError(reporter(Deformations(settings) - 1, "error"));
      Finish("error");
    }
    return resident;
  }

  // Without its surface a stripped organ is held by faint detail alone, and its folds slip. So a draft finds where that
  // surface lies in the other image, which is then stripped too, into `stripped`. This refines `linear` on the new
  // pair, and returns the pair.
  std::optional<ResidentPair> ShareLoneOutline(const ResidentPair& pair, LinearResult& linear, const Guidance& guidance,
                                               Volume& stripped) {
    const RegistrationSettings& settings = result_.settings;
    const bool fixedIsLone = pair.fixed.blank().kind == Blank::Kind::Stripped;
    if (!outlineIsNatural_ || !Deforms(settings.transform) || settings.iterations == 0 || settings.initialWarp ||
        result_.verdict.Doubtful()) {
      return {};
    }
    const ImageView& whole = fixedIsLone ? images_.moving : images_.fixed;
    if (!Fits(executor_, DeformationBytes(images_, settings) + sizeof(float) * whole.geometry.Voxels())) {
      return {};
    }
    const RegistrationResult draft = Draft(settings, pair, pair, linear, guidance);
    if (draft.verdict.Doubtful()) {
      return {};
    }
    stripped = fixedIsLone ? StrippedAlike(executor_, pair.moving, pair.fixed, draft.inverse)
                           : StrippedAlike(executor_, pair.fixed, pair.moving, draft.chain);
    ImagePair images{images_.fixed, images_.moving, images_.fixedMask, images_.movingMask};
    (fixedIsLone ? images.moving : images.fixed) = ViewOf(executor_, stripped);
    std::optional<ResidentPair> alike(std::in_place, executor_, images);
    LinearPlan plan = PlanLinear(settings, constants_);
    plan.initial = linear.transform;
    plan.search = false;
    const LinearResult refined = Realign(*alike, plan);
    // Guides have had their say on the pose already.
    if (!refined.verdict.Doubtful() && images_.landmarks.empty() && !images_.guideLabels) {
      result_.transform = linear.transform = refined.transform;
    }
    linear.region = refined.region;
    result_.plan.push_back({"stripping", draft.settings.transform, draft.plan.back().metrics});
    return alike;
  }

  // A quick deformation that is fitted to `fitted`, and judged on `pair`.
  RegistrationResult Draft(const RegistrationSettings& settings, const ResidentPair& pair, const ResidentPair& fitted,
                           const LinearResult& linear, const Guidance& guidance) const {
    RegistrationResult draft = result_;
    draft.transform = linear.transform;
    draft.settings = PlanDraft(images_, settings, linear.region, linear.transform);
    Deformer(executor_, context_, images_, pair, fitted, linear, guidance.channel(), constants_, draft)
        .Deform([](double /*part*/) {}, [](const char* /*phase*/) {});
    return draft;
  }

  // A part that has shrunk takes its tissue along, but tissue that is crushed into a bite matches nothing. So the bite
  // is left out if there is detail within the outlines, and that then agrees better.
  void DropBite(ResidentPair& pair, const LinearResult& linear, const Guidance& guidance) const {
    constexpr double kLeastAgreement = 0.2;
    const std::optional<LoneOutline> bite = FindBitten(pair, linear.transform);
    if (!bite) {
      return;
    }
    ResidentPair within(executor_, images_);
    LeaveOutBlank(within);
    RegistrationSettings settings;
    settings.smoothness = result_.settings.smoothness;
    const auto agreement = [&] {
      return Draft(settings, within, pair, linear, guidance).deformation.value().secondLook.agreement;
    };
    const double crushed = agreement();
    MaskedImage& image = pair.*bite->image;
    const Blank before = image.blank();
    image.LeaveOut(bite->blank);
    if (agreement() <= std::max(crushed, kLeastAgreement)) {
      image.LeaveOut(before);
    }
  }

  LinearResult Realign(const ResidentPair& pair, const LinearPlan& plan) const {
    return AlignLinearly(executor_, pair, plan, [&](auto... /*news*/) { executor_.ThrowIfCancelled(); });
  }

  // The rim of a mask or a fan that both scans share has the strongest edges, and says that nothing moved. So it is
  // left out if there is enough inside to fix a pose, and the rim does not follow that.
  void DropStillOutline(ResidentPair& pair, const LinearPlan& plan, LinearResult& linear) const {
    constexpr double kClearStructure = 0.15;  // With so much, any doubt about the inside is one about the result.
    ResidentPair within(executor_, images_);
    LeaveOutBlank(within);
    LinearResult inside = Realign(within, plan);
    const bool telling = !inside.verdict.Doubtful() || inside.verdict.evidence.structure > kClearStructure;
    if (telling && OutlineStaysBehind(pair, inside.transform)) {
      LeaveOutBlank(pair);
      linear = std::move(inside);
    }
  }

  // An affine map can stretch an outline onto another that it has nothing to do with, and so hide that it is lone. A
  // rigid one makes the smaller of two subjects seem lone. So a suspect is left out on trial, and aligned by what is
  // inside.
  void DropLoneOutline(ResidentPair& pair, LinearPlan plan, LinearResult& linear) {
    std::optional<LoneOutline> lone = FindLoneOutline(pair, linear.transform);
    lone = lone ? lone : FindLoneOutline(pair, linear.unstretched, true);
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
      outlineIsNatural_ = still->natural;
      if (asPlanned) {
        linear = std::move(inside);
      }
    }
  }

  const Executor& executor_;
  const Context& context_;
  const ImagePair& images_;
  const EngineConstants& constants_;
  RegistrationResult& result_;
  PhaseTimer timer_;
  bool outlineIsNatural_ = false;  // Of the one that has been left out as lone.
};

}  // namespace

RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings,
                            const std::optional<MutableImageView>& warped, const Context& context,
                            const EngineConstants& constants) {
  Validate(settings);
  const RegistrationSettings used = WithLinearStart(settings, images.fixed, context);
  ValidateChannels(images, used);
  if (warped && used.fill && !Holds(warped->pixels.type, *used.fill)) {
    throw InputError(Concat("The fill value ", *used.fill,
                            " does not fit the warped image's pixel type; choose a value that the type can hold."));
  }
  RegistrationResult result;
  result.settings = used;

  const Executor executor(Settle(context, CostOf(images, used).With(warped)));
  ImagePair masked = images;
  Conductor conductor(executor, context, masked, constants, result);
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  if (Deformations(used) > 0) {
    RequireRoomToDeform(executor, images, used);
  }
  conductor.Observe("load", 0, false);

  std::optional<ResidentPair> pair(std::in_place, executor, images);
  const std::vector<std::uint8_t> lettering = FindLettering(executor, images, *pair, PlanLinear(used, constants));
  if (!lettering.empty()) {
    masked = Under(lettering, images);
    pair.emplace(executor, masked);
  }
  result.fixed = Summarize(executor, images.fixed, images.fixedMask, pair->fixed);
  result.moving = Summarize(executor, images.moving, images.movingMask, pair->moving);
  if (!lettering.empty()) {
    result.fixed.notes.emplace_back("Text or lines that are burnt into both pictures were left out.");
  }
  result.centre = images.fixed.geometry.Centre();
  result.settings.fill = used.fill ? *used.fill : DefaultFill(images.moving, context);
  conductor.Observe("load", 0.05, true);

  const TransformChain chain = conductor.Run(*pair);

  if (warped) {
    const ResidentOutput output(executor, *warped, "The warped image");
    Resample(executor, pair->moving.image(), output, {chain, Interpolation::Linear, *result.settings.fill});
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

std::vector<double> CarriedErrors(const RegistrationResult& result, const std::vector<Vec3>& movingPoints,
                                  const Context& context) {
  if (!result.errorMap) {
    throw InputError("The result has no error map; register again and ask for one.");
  }
  std::vector<double> errors(movingPoints.size());
  if (errors.empty()) {
    return errors;
  }
  const std::vector<Vec3> carried = TransformPoints(result.inverse, movingPoints, context);
  const int dimension = result.errorMap->view.geometry.dimension;
  Geometry list;
  list.size[0] = static_cast<std::int64_t>(errors.size());
  ResampleSettings settings;
  settings.extrapolate = true;
  InterpolateAt(result.errorMap->view,
                {{carried.data(), PixelType::Float64, DenseStrides(list.size, 3), dimension}, list},
                PointSpace::Physical, MutableViewOf(errors.data(), list), settings, context);
  for (double& error : errors) {
    error /= Magnification(result.transform, dimension);
  }
  return errors;
}

}  // namespace cudafilters
