#include "core/registration/registration.h"

#include "core/base/stopwatch.h"
#include "core/deformable/deformation.h"
#include "core/deformable/limits.h"
#include "core/image/backend_choice.h"
#include "core/image/fill.h"
#include "core/registration/metric_batch.h"
#include "core/registration/tournament.h"
#include "core/registration/verdict.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {
namespace {

constexpr int kMostIterations = 10000;

void Validate(const RegistrationSettings& settings, const std::optional<MutableImageView>& warped) {
  if (!IsInvertible(settings.initial)) {
    throw InputError("The initial transform is singular or not finite; give one that can be inverted.");
  }
  if (settings.iterations < 0 || settings.iterations > kMostIterations) {
    throw InputError(
        Concat("The number of iterations is ", settings.iterations, "; choose from 0 to ", kMostIterations, "."));
  }
  if (warped && settings.fill && !Holds(warped->pixels.type, *settings.fill)) {
    throw InputError(Concat("The fill value ", *settings.fill,
                            " does not fit the warped image's pixel type; choose a value that the type can hold."));
  }
}

InputSummary Summarize(const ImageView& view, const std::optional<ImageView>& mask, const MaskedImage& image) {
  const VoxelStatistics& statistics = image.statistics();
  return {view.name,         mask ? std::optional(mask->name) : std::nullopt, view.geometry,
          statistics.usable, statistics.inMask - statistics.usable,           view.notes};
}

// Times the phases of a registration, and reports progress.
class Phases {
 public:
  Phases(const Executor& executor, RegistrationResult& result) : executor_(executor), result_(result) {}

  // `fraction` is of the linear stages.
  void Progress(double fraction, const char* phase) const {
    executor_.Progress(fraction * (Deforms(result_.settings.transform) ? kLinearShare : 1), phase);
  }

  void Finish(const char* phase) {
    executor_.Wait();
    result_.seconds.emplace_back(phase, stopwatch_.Lap());
  }

  void Finish(const char* phase, double fraction) {
    Finish(phase);
    Progress(fraction, phase);
  }

 private:
  const Executor& executor_;
  RegistrationResult& result_;
  Stopwatch stopwatch_;
};

struct Choice {
  Candidate chosen;
  std::vector<Candidate> rivals;
};

Choice Choose(const Executor& executor, const Scene& scene, const RegistrationSettings& settings, Effort effort) {
  // The rivals may turn even if the result may not: a shift cannot align a turned image, and the verdict should say so.
  const TransformModel rivalModel = std::max(settings.transform, TransformModel::Rigid);
  // A local metric needs every voxel, which is too dear for hundreds of poses.
  const Metric metric = IsLocal(settings.metric) ? Metric::MutualInformation : settings.metric;
  Choice choice{{scene.start, true}, RunTournament(executor, scene, rivalModel, metric, effort)};
  if (settings.iterations > 0) {
    const std::vector<Candidate> finalists = rivalModel == settings.transform
                                                 ? choice.rivals
                                                 : RunTournament(executor, scene, settings.transform, metric, effort);
    choice.chosen = settings.search ? Winner(scene, finalists) : finalists.front();
  }
  return choice;
}

// Takes the chosen candidate from the judged level to the finest.
Candidate Polish(const Executor& executor, const Scene& scene, const RegistrationSettings& settings, Candidate chosen,
                 const Phases& phases) {
  std::vector<Candidate> alone{std::move(chosen)};
  const std::size_t finest = scene.levels.size() - 1;
  for (std::size_t level = Scene::kJudgedLevel + 1; level <= finest; ++level) {
    Refine(executor, scene,
           {level, settings.transform, settings.metric, settings.iterations, level == finest ? 0.002 : 0.01}, alone);
    phases.Progress(0.6 + 0.3 * static_cast<double>(level) / static_cast<double>(finest), "refine");
  }
  return std::move(alone.front());
}

Metric LinearMetric(const RegistrationSettings& settings) {
  return settings.metric == Metric::Auto ? Metric::MutualInformation : settings.metric;
}

// Sets the result's linear transform and its verdict, and returns the part of the fixed grid that shows something.
Geometry AlignLinearly(const Executor& executor, const ResidentPair& pair, Phases& phases, RegistrationResult& result) {
  RegistrationSettings settings = result.settings;
  const TransformModel requested = settings.transform;
  settings.transform = std::min(requested, TransformModel::Affine);
  settings.metric = LinearMetric(settings);
  const Scene scene(executor, pair, settings.metric, settings.initial);
  phases.Finish("pyramid", 0.2);

  const bool held = settings.iterations == 0;
  Choice choice = Choose(executor, scene, settings, Effort::Usual);
  if (settings.search && !held && Judge(executor, scene, choice.chosen, requested, choice.rivals).Doubtful()) {
    phases.Progress(0.3, "search");
    Choice second = Choose(executor, scene, settings, Effort::Thorough);
    choice.rivals.insert(choice.rivals.end(), second.rivals.begin(), second.rivals.end());
    if (second.chosen.score > choice.chosen.score) {
      choice.chosen = std::move(second.chosen);
    }
  }
  Candidate& chosen = choice.chosen;
  phases.Finish("search", 0.6);

  if (!held) {
    chosen = Polish(executor, scene, settings, std::move(chosen), phases);
  }
  result.transform = held ? settings.initial : scene.ToTransform(chosen.pose);
  result.keptStart = chosen.fromStart;
  result.stages = chosen.stages;
  phases.Finish("refine", 0.9);

  result.verdict = Judge(executor, scene, chosen, requested, choice.rivals);
  phases.Finish("verdict", 0.95);
  return scene.fixedRegion;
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

}  // namespace

RegistrationResult Register(const ImagePair& images, const RegistrationSettings& settings,
                            const std::optional<MutableImageView>& warped, const Context& context) {
  Validate(settings, warped);
  ValidateDeformation(images, settings);
  RegistrationResult result;
  result.settings = settings;

  const Executor executor(Settle(context, CostOf(images, settings).With(warped)));
  Phases phases(executor, result);
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  if (Deforms(settings.transform)) {
    RequireRoomToDeform(executor, images, settings);
  }
  phases.Progress(0, "load");

  const ResidentPair pair(executor, images);
  result.fixed = Summarize(images.fixed, images.fixedMask, pair.fixed);
  result.moving = Summarize(images.moving, images.movingMask, pair.moving);
  result.centre = images.fixed.geometry.Centre();
  result.settings.fill = settings.fill ? *settings.fill : DefaultFill(images.moving, context);
  phases.Finish("load", 0.05);

  const Geometry region = AlignLinearly(executor, pair, phases, result);
  if (Deforms(settings.transform)) {
    Deform(executor, images, pair, region, result);
    AddDoubts(*result.deformation, result.verdict);
    phases.Finish("deform");
  } else {
    result.settings.metric = LinearMetric(settings);
    result.chain = result.transform;
    result.inverse = Inverse(result.transform);
  }

  if (warped) {
    const ResidentOutput output(executor, *warped, "The warped image");
    Resample(executor, pair.moving.image(), output, {result.chain, Interpolation::Linear, *result.settings.fill});
    output.Deliver();
    phases.Finish("warp");
  }
  executor.Progress(1, result.seconds.back().first);
  return result;
}

}  // namespace cudafilters
