#include "core/points/alignment.h"

#include "core/base/eigenvalues.h"
#include "core/base/launch.h"
#include "core/deformable/inverse.h"
#include "core/image/backend_choice.h"
#include "core/points/alignment_verdict.h"
#include "core/points/landmarks.h"
#include "core/points/pose_contest.h"
#include "core/points/scene.h"
#include "core/resampling/transform_points.h"

namespace cudafilters {
namespace matching {
namespace {

constexpr int kCentres = 2048;
constexpr int kPairedCentres = 4096;
constexpr int kSecondSearchEffort = 4;

void CheckStart(const Affine& start, int dimension, const std::string& subject) {
  if (!IsInvertible(start)) {
    throw InputError(subject + " is singular or not finite; give an invertible one.");
  }
  const double tilt = Norm(start.linear[2] - Mat3{}[2]) + Norm(Column(start.linear, 2) - Mat3{}[2]);
  if (dimension == 2 && (tilt > 1e-9 || start.offset[2] != 0)) {
    throw InputError(subject + " leaves the plane of the 2D points; give a 2D transform.");
  }
}

void CheckSettings(const AlignmentSettings& settings, int dimension) {
  ParsePointModel(NameOf(settings.transform), "The transform of points");
  CheckStart(settings.initial, dimension, "The initial transform");
  for (std::size_t k = 0; k < settings.moreStarts.size(); ++k) {
    CheckStart(settings.moreStarts[k], dimension, Concat("Starting transform ", k + 1));
  }
  CheckNeighbours(settings.neighbours);
  for (const double scale : {settings.initialScale, settings.finalScale}) {
    if (!(scale >= 0) || !std::isfinite(scale)) {
      throw InputError(Concat("A scale cannot be ", scale, "; give a positive length, or 0 to let the data choose."));
    }
  }
  if (settings.initialScale > 0 && settings.finalScale > settings.initialScale) {
    throw InputError(Concat("The final scale, ", settings.finalScale, ", is above the initial one, ",
                            settings.initialScale, "; annealing only lowers it."));
  }
  if (!(settings.stiffness >= 1e-3 && settings.stiffness <= 1e6)) {
    throw InputError(Concat("The stiffness cannot be ", settings.stiffness, "; choose 0.001 to 1000000."));
  }
}

void CheckInputs(const PointInput& fixed, const PointInput& moving, const AlignmentSettings& settings) {
  if (settings.paired && fixed.points.size() != moving.points.size()) {
    throw InputError(Concat(moving.subject, " has ", moving.points.size(), " points and the fixed one ",
                            fixed.points.size(), "; paired sets need the same number, in the same order."));
  }
  const int span = settings.transform >= TransformModel::Affine ? fixed.dimension : fixed.dimension - 1;
  const std::string purpose = Concat(settings.transform == TransformModel::Affine ? "an " : "a ", settings.transform,
                                     " transform in ", fixed.dimension, "D");
  fixed.RequireSpan(span, purpose);
  moving.RequireSpan(span, purpose);
}

class Aligner {
 public:
  Aligner(const Context& context, const Executor& executor, const PointInput& fixed, const PointInput& moving,
          AlignmentResult& result, PhaseTimer& timer)
      : context_(context),
        executor_(executor),
        fixed_(fixed),
        moving_(moving),
        settings_(result.settings),
        result_(result),
        timer_(timer) {}

  void SolvePairs() {
    const Scene scene(executor_, fixed_, moving_, {}, settings_);
    const Landmarks landmarks(scene.fixedProbes() ? fixed_ : moving_, scene.probe(),
                              scene.fixedProbes() ? moving_ : fixed_, scene.target());
    timer_.Finish("preparation");
    const Affine pose = landmarks.BestPose(settings_.transform);
    if (!IsInvertible(pose)) {
      throw InputError(moving_.subject + " gives a singular transform when paired; check the order of its points.");
    }
    std::optional<Deformation> deformation;
    if (settings_.transform == TransformModel::Deformable) {
      landmarks.Deform(pose, settings_.stiffness, deformation.emplace(executor_, scene.probe(), kPairedCentres));
    }
    timer_.Finish("solution");
    const std::vector<float> squares = landmarks.SquaredDistances(pose, DisplacementsOf(scene, deformation));
    const double distance = 3 * std::max<double>(std::sqrt(Quantile(squares, 0.5)), kResolution);
    result_.residual = scene.unit() * Inliers(squares, kInfinity).residual;
    result_.inlierDistance = scene.unit() * distance;
    result_.fixed.inlierShare = result_.moving.inlierShare = Inliers(squares, distance).share;
    if (!deformation) {
      result_.verdict.evidence.play = PlayOf((scene.fixedProbes() ? moving_ : fixed_).points, result_.residual,
                                             settings_.transform, result_.dimension);
    }
    Conclude(scene, pose, deformation);
    RecordPairs(scene.fixedProbes());
  }

  void Register() {
    auto scene = std::make_unique<Scene>(executor_, fixed_, moving_, settings_.initial, settings_);
    timer_.Finish("preparation");
    ContestResult contest = Contest(*scene, settings_.search ? 1 : 0);
    // Sets of different radii are a part and a whole, or else the same thing at two sizes.
    const double growth = scene->moving().radius() / scene->fixed().radius();
    if (settings_.transform != TransformModel::Rigid && std::max(growth, 1 / growth) > 1.15) {
      const Mat3 resize = Diagonal({{growth, growth, result_.dimension == 3 ? growth : 1}});
      const Affine resized = AboutCentre(resize, settings_.initial(result_.centre)) * settings_.initial;
      auto other = std::make_unique<Scene>(executor_, fixed_, moving_, resized, settings_);
      if (const ContestResult rival = Contest(*other, settings_.search ? 1 : 0); rival.misfit < contest.misfit) {
        scene = std::move(other);
        contest = rival;
      }
    }
    if (settings_.search && settings_.transform != TransformModel::Deformable && contest.rivalRatio > kSafeRivalRatio) {
      contest = Contest(*scene, kSecondSearchEffort, contest.pose);
    }
    timer_.Finish("search");

    const Problem problem = ProblemOf(*scene);
    Refined refined{contest.pose};
    std::optional<Deformation> deformation;
    if (settings_.transform == TransformModel::Deformable) {
      deformation.emplace(executor_, scene->probe(), kCentres);
      refined.scale = Deform(problem, contest.pose, settings_.stiffness, *deformation);
    } else {
      refined = Refine(problem, contest.pose, contest.scale);
    }
    timer_.Finish("refinement");

    const double misfit = Measure(*scene, refined.pose, DisplacementsOf(*scene, deformation));
    result_.finalScale = scene->unit() * refined.scale;
    result_.keptStart = contest.fromStart;
    // The rivals were not deformed, but one that an affine map makes fit as well is still a rival.
    result_.verdict.evidence.rivalRatio =
        contest.rivalRatio * (deformation ? std::min(misfit / contest.misfit, 1.0) : 1);
    result_.verdict.evidence.rivalDistance = scene->unit() * contest.rivalDistance;
    Conclude(*scene, refined.pose, deformation);
  }

 private:
  static std::vector<Point> DisplacementsOf(const Scene& scene, const std::optional<Deformation>& deformation) {
    return deformation ? deformation->At(scene.probe().Whole().points()) : std::vector<Point>{};
  }

  Problem ProblemOf(const Scene& scene) const {
    const Rule rule{settings_.method, settings_.distance == PointDistance::Mahalanobis,
                    settings_.transform != TransformModel::Rigid && scene.comparable()};
    return {executor_,
            scene.probe(),
            scene.target(),
            result_.dimension,
            settings_.transform,
            rule,
            settings_.initialScale / scene.unit(),
            settings_.finalScale / scene.unit(),
            result_.iterations};
  }

  ContestResult Contest(const Scene& scene, int effort, const std::optional<Affine>& earlierWinner = {}) {
    std::vector<Affine> others;
    for (const Affine& start : settings_.moreStarts) {
      others.push_back(scene.PoseOf(start));
    }
    if (earlierWinner) {
      others.push_back(*earlierWinner);
    }
    const ContestResult contest = HoldContest(ProblemOf(scene), scene.PoseOf(scene.initial()), others, effort);
    result_.starts += contest.starts;
    return contest;
  }

  // Records the residual and the inliers of every point, and returns the misfit.
  double Measure(const Scene& scene, const Affine& pose, const std::vector<Point>& displacements) {
    Correspondences placed(executor_, scene.probe().Whole(), scene.target().Whole(), 1);
    placed.Place({pose}, displacements);
    const std::vector<float> squares = placed.NearestToProbe();
    std::vector<float> sample;
    for (std::size_t i = 0; i < squares.size(); i += 1 + squares.size() / 16384) {
      sample.push_back(squares[i]);
    }
    const Fit fit(sample.data(), sample.size());
    const Inliers inliers(squares, fit.inlierDistance);
    result_.residual = scene.unit() * inliers.residual;
    result_.inlierDistance = scene.unit() * fit.inlierDistance;
    (scene.fixedProbes() ? result_.fixed : result_.moving).inlierShare = inliers.share;
    (scene.fixedProbes() ? result_.moving : result_.fixed).inlierShare =
        Inliers(placed.NearestToTarget(), fit.inlierDistance).share;
    result_.verdict.evidence.coherence = Coherence(squares, fit.inlierDistance);
    return fit.misfit;
  }

  void RecordPairs(bool fixedProbes) {
    Context context = context_;
    context.progress = {};
    const std::vector<Vec3> carried = fixedProbes ? TransformPoints(result_.transform, fixed_.points, context)
                                                  : TransformPoints(result_.inverse, moving_.points, context);
    const std::vector<Vec3>& targets = (fixedProbes ? moving_ : fixed_).points;
    for (std::size_t i = 0; i < carried.size(); ++i) {
      result_.pairs.push_back({fixed_.points[i], moving_.points[i], Norm(carried[i] - targets[i])});
    }
  }

  void Conclude(const Scene& scene, const Affine& pose, const std::optional<Deformation>& deformation) {
    const int dimension = result_.dimension;
    const double initialSize = Magnification(scene.initial(), dimension);
    result_.fixed.spacing = scene.unit() * scene.fixed().Whole().spacing() / initialSize;
    result_.moving.spacing = scene.unit() * scene.moving().Whole().spacing();
    result_.inlierShare = std::max(result_.fixed.inlierShare, result_.moving.inlierShare);
    result_.linear = scene.TransformOf(pose);
    result_.transform = result_.linear;
    result_.inverse = Inverse(result_.linear);

    const Vec3 stretches = Stretches(pose.linear, dimension);
    AlignmentEvidence& evidence = result_.verdict.evidence;
    evidence.relativeResidual = result_.residual / (scene.unit() * stretches[1]);
    evidence.distortion = stretches[2] / stretches[0];
    evidence.leastJacobian = std::copysign(1.0, Determinant(pose.linear));
    if (deformation) {
      evidence.leastJacobian *= deformation->LeastJacobian(pose, dimension);
      AddDeformation(deformation->ToSpline(pose, dimension), scene.fixedProbes() ? result_.transform : result_.inverse,
                     scene.fixedProbes() ? result_.inverse : result_.transform);
    }
    result_.verdict.doubts = DoubtsAbout(result_);
    timer_.Finish("verdict");
  }

  void AddDeformation(const TransformChain& spline, TransformChain& fromProbe, TransformChain& toProbe) const {
    Context context = context_;
    context.progress = {};
    try {
      toProbe = toProbe.Then(Invert(spline, context));
    } catch (const InputError&) {
      throw InputError(Concat("The deformation between the point sets folds so much that it has no inverse; ",
                              settings_.paired ? "check the order of the points, or " : "", "raise the stiffness."));
    }
    fromProbe = spline.Then(fromProbe);
  }

  const Context& context_;
  const Executor& executor_;
  const PointInput& fixed_;
  const PointInput& moving_;
  const AlignmentSettings& settings_;
  AlignmentResult& result_;
  PhaseTimer& timer_;
};

PointSetSummary Summarize(const PointSetView& view, const PointInput& input) {
  const Bulk bulk = BulkOf(input.points);
  return {view.name, view.count, bulk.centre, bulk.radius};
}

// The search thins both sets out, so it costs the same for any but the smallest.
JobCost CostOf(const PointSetView& fixed, const PointSetView& moving, const AlignmentSettings& settings) {
  const double points = static_cast<double>(fixed.count) + static_cast<double>(moving.count);
  JobCost cost;
  if (!settings.paired) {
    cost = {std::min(1.3, 1.3e-3 * points) + 1.6e-5 * points, 45e-3};
  }
  if (settings.transform == TransformModel::Deformable) {
    cost.work += 1e-3 * points;
  }
  return cost.With(fixed.location, 0).With(moving.location, 0);
}

}  // namespace
}  // namespace matching

TransformModel ParsePointModel(const std::string& text, const std::string& source) {
  for (const TransformModel model :
       {TransformModel::Rigid, TransformModel::Similarity, TransformModel::Affine, TransformModel::Deformable}) {
    if (NameOf(model) == LowerCase(text)) {
      return model;
    }
  }
  throw InputError(Concat(source, " cannot be '", text, "'; choose one of ", kPointModels, "."));
}

AlignmentResult Align(const PointSetView& fixed, const PointSetView& moving, const AlignmentSettings& settings,
                      const Context& context) {
  PhaseTimer timer;
  Context settled = Settle(context, matching::CostOf(fixed, moving, settings));
  // A second search starts its count again, and callers expect a fraction that never falls.
  if (context.progress) {
    settled.progress = [&context, most = 0.0](double fraction, const std::string& stage) mutable {
      most = std::max(most, fraction);
      context.progress(most, stage);
    };
  }
  const Executor executor(settled);
  std::array inputs{matching::PointInput(executor, fixed, "The fixed point set"),
                    matching::PointInput(executor, moving, "The moving point set")};
  if (fixed.dimension != moving.dimension) {
    throw InputError(Concat(inputs[1].subject, " is ", moving.dimension, "D and the fixed one ", fixed.dimension,
                            "D; give both the same dimension."));
  }
  matching::CheckSettings(settings, fixed.dimension);
  if (!settings.paired) {
    ParallelFor(executor.host(), 2, [&](std::int64_t set) { inputs[set].RemoveDuplicates(); });
  }
  matching::CheckInputs(inputs[0], inputs[1], settings);
  executor.Progress(0, "preparing");

  AlignmentResult result;
  result.settings = settings;
  result.dimension = fixed.dimension;
  result.fixed = matching::Summarize(fixed, inputs[0]);
  result.moving = matching::Summarize(moving, inputs[1]);
  result.centre = result.fixed.centre;
  result.backend = executor.backend();
  result.device = executor.DeviceName();
  matching::Aligner aligner(settled, executor, inputs[0], inputs[1], result, timer);
  if (settings.paired) {
    aligner.SolvePairs();
  } else {
    aligner.Register();
  }
  executor.Progress(1, "done");
  result.seconds = timer.seconds();
  return result;
}

}  // namespace cudafilters
