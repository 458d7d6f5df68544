#include "core/points/annealer.h"

#include "core/base/eigenvalues.h"
#include "core/base/launch.h"

namespace cudafilters::matching {
namespace {

// The mean product of the shifts from a to b and from c to d, over a few points that stand for the probe.
double MeanProduct(const std::vector<Point>& anchors, const Affine& a, const Affine& b, const Affine& c,
                   const Affine& d) {
  double sum = 0;
  for (const Point& anchor : anchors) {
    const Vec3 p = Widened(anchor);
    sum += Dot(b(p) - a(p), d(p) - c(p));
  }
  return sum / static_cast<double>(anchors.size());
}

constexpr int kAnchors = 16;

}  // namespace

double Problem::Limited(double scale) const {
  return std::max(initialScale > 0 ? std::min(scale, initialScale) : scale, std::max(finalScale, kResolution));
}

double Problem::Distance(const Affine& a, const Affine& b) const {
  return std::sqrt(MeanProduct(probe.AtMost(kAnchors).points(), a, b, a, b));
}

Temperature Problem::TemperatureOf(double scale, const Rule& under, const Level& probeLevel,
                                   const Level& targetLevel) const {
  const double width = under.mahalanobis ? std::sqrt(scale * scale + probe.variance() + target.variance()) : scale;
  const bool oneWay = under.method == AlignmentMethod::EmIcp && !under.twoWay && model != TransformModel::Deformable;
  return {scale, oneWay ? 1 : probeLevel.Density(width), targetLevel.Density(width)};
}

std::vector<Fit> Problem::Fits(const Level& probeLevel, const std::vector<Affine>& poses,
                               const std::vector<Point>& displacements) const {
  Correspondences placed(executor, probeLevel, target.Whole(), static_cast<int>(poses.size()));
  placed.Place(poses, displacements);
  const std::vector<float> squares = placed.NearestToProbe();
  std::vector<Fit> fits(poses.size());
  ParallelFor(executor.host(), static_cast<std::int64_t>(poses.size()), [&](std::int64_t pose) {
    fits[pose] = Fit(squares.data() + pose * probeLevel.count(), probeLevel.count());
    fits[pose].misfit /= Stretches(poses[pose].linear, dimension)[0];
  });
  return fits;
}

const Correspondences& CorrespondenceCache::Share(double scale, const Level& probe, const Level& target,
                                                  const std::vector<Affine>& poses,
                                                  const std::vector<Point>& displacements) {
  problem_.executor.ThrowIfCancelled();
  ++problem_.iterations;
  if (const std::array levels{&probe, &target}; std::exchange(levels_, levels) != levels) {
    correspondences_.emplace(problem_.executor, probe, target, static_cast<int>(poses.size()), rule_);
    scale_ = 0;
  }
  if (std::exchange(scale_, scale) != scale) {
    temperature_ = problem_.TemperatureOf(scale, rule_, probe, target);
  }
  correspondences_->Place(poses, displacements);
  correspondences_->Share(temperature_);
  return *correspondences_;
}

double ScaleChange(const Moments& moments) {
  const double trace = moments.values[Moments::kTrace];
  return trace > 0 ? std::clamp(std::sqrt(moments.values[Moments::kSpread] / trace), 0.6, 1.2) : 1;
}

Annealer::Annealer(const Problem& problem, TransformModel model, const Rule& rule, const std::vector<Affine>& poses)
    : problem_(problem), model_(model), cache_(problem, rule), poses_(poses), ahead_(poses), streaks_(poses.size()) {}

Annealer::Outcome Annealer::Iterate(double scale, const Level& probe, const Level& target) {
  const std::vector<Moments> moments = cache_.Share(scale, probe, target, ahead_).Sum(problem_.dimension);
  const std::vector<Point>& anchors = problem_.probe.AtMost(kAnchors).points();
  const int rounds = poses_.size() > 1 ? 1 : 30;
  std::vector<double> moves(poses_.size());
  ForEach(problem_.executor.host(), static_cast<std::int64_t>(poses_.size()), [&](std::int64_t k) {
    const Affine next = BestStep(moments[k], model_, problem_.dimension, rounds) * ahead_[k];
    moves[k] = std::sqrt(MeanProduct(anchors, ahead_[k], next, ahead_[k], next));
    const double stride = std::sqrt(MeanProduct(anchors, poses_[k], next, poses_[k], next));
    streaks_[k] = MeanProduct(anchors, ahead_[k], next, poses_[k], next) > 0 ? streaks_[k] + 1 : 0;
    const double momentum = std::min({streaks_[k] / (streaks_[k] + 2.0), 0.95, std::min(scale, 0.2) / stride});
    ahead_[k] = next * PartOfStep(Inverse(poses_[k]) * next, momentum, model_);
    poses_[k] = next;
  });
  return {*std::max_element(moves.begin(), moves.end()), ScaleChange(moments[0])};
}

void Annealer::Cool(double from, double to, int iterations, const Level& probe) {
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double scale = from * std::pow(to / from, std::min(1.0, 1.5 * iteration / iterations));
    Iterate(scale, probe, problem_.TargetAt(scale));
  }
}

Refined Refine(const Problem& problem, const Affine& pose, double scale) {
  constexpr int kSample = 2048;
  constexpr int kIterationsPerScale = 8;
  constexpr int kFinalIterations = 100;
  Annealer annealer(problem, problem.model, problem.rule, {pose});
  const auto fit = [&] { return problem.Fits(problem.probe.AtMost(kSample), annealer.poses())[0]; };
  const double blur = problem.rule.mahalanobis ? std::sqrt(problem.probe.variance() + problem.target.variance()) : 0;

  // Cooling goes on whatever the residuals say, since those of a partial overlap would hold it up.
  while (0.7 * scale > problem.Limited(std::max({0.4 * problem.target.Whole().spacing(), fit().firstQuartile}))) {
    scale *= 0.7;
    const double width = std::max(scale, blur / 2);
    for (int iteration = 0; iteration < kIterationsPerScale; ++iteration) {
      const Level& probe = problem.probe.Resolving(2 * width, kSample);
      if (annealer.Iterate(scale, probe, problem.TargetAt(width)).moved < 2e-3 * scale) {
        break;
      }
    }
    problem.executor.Progress(0.7, "refining");
  }

  const double most = problem.Limited(fit().residual);
  const double least = problem.Limited(blur / 100);
  scale = std::max(most, least);
  const double spacing = std::max(scale, blur) / 4;
  const Level& probe = problem.probe.Resolving(spacing, 8 * kSample);
  const Level& target = problem.target.Resolving(spacing, 8 * kSample);
  for (int iteration = 0; iteration < kFinalIterations; ++iteration) {
    const Annealer::Outcome outcome = annealer.Iterate(scale, probe, target);
    const double before = std::exchange(scale, std::max(std::min(scale * outcome.scaleChange, most), least));
    if (outcome.moved < std::max(5e-4 * std::max(scale, blur / 4), 1e-7) && std::abs(scale - before) < 0.01 * scale) {
      break;
    }
    problem.executor.Progress(0.75 + 0.2 * iteration / kFinalIterations, "converging");
  }
  return {annealer.poses()[0], scale};
}

}  // namespace cudafilters::matching
