#include "core/points/correspondences.h"

#include "core/points/point_kernels.h"
#include "core/points/point_loops.h"

namespace cudafilters::matching {
namespace {

// Walking the tree pays once most points lie beyond the cutoff, which holds some ten times a point's density.
bool IsDense(const Level& level, double density) {
  return level.count() <= 64 + 16 * density;
}

}  // namespace

Correspondences::Correspondences(const Executor& executor, const Level& probe, const Level& target, int poses,
                                 const Rule& rule)
    : executor_(executor), probe_(probe), target_(target), poses_(poses), rule_(rule), placed_(executor, poses) {
  const auto copies = static_cast<std::size_t>(poses);
  const std::size_t leaves = copies * probe.tree().shape.leaves;
  leaves_ = {executor, leaves};
  covariances_ = {executor, rule.mahalanobis ? leaves : 0};
  matches_ = {executor, copies * probe.count()};
  if (rule.method == AlignmentMethod::Softassign || rule.twoWay) {
    probeBias_ = {executor, leaves};
    targetBias_ = {executor, copies * target.tree().shape.leaves};
    probeBias_.Zero();
    targetBias_.Zero();
  }
}

Tree Correspondences::Moved() const {
  return {probe_.tree().shape, leaves_.data(), nodes_.data(), covariances_.data(), true};
}

void Correspondences::Place(const std::vector<Affine>& poses, const std::vector<Point>& displacements) {
  placed_.CopyFrom(poses.data());
  const Buffer<Point> shifts(executor_, displacements);
  ForEachPoint(executor_, static_cast<std::int64_t>(leaves_.size()) * kFan,
               MovePoints{probe_.tree(), placed_.data(), shifts.data(), leaves_.data(), covariances_.data()});
}

// The probe keeps its k-d order as it moves, so only its boxes change.
void Correspondences::FitMovedTrees() {
  if (nodes_.size() == 0) {
    nodes_ = {executor_, static_cast<std::size_t>(poses_) * probe_.tree().shape.nodes};
  }
  FitTrees(executor_, Moved(), nodes_.data(), poses_);
}

void Correspondences::Run(const Pass& pass, bool dense) const {
  if (rule_.mahalanobis) {
    executor_.Dispatch([&](const auto& on) { RunMahalanobisPass(on, pass, poses_); });
  } else if (dense) {
    executor_.Dispatch([&](const auto& on) { RunDensePass(on, pass, poses_); });
  } else {
    ForEachPoint(executor_, std::int64_t{poses_} * pass.from.shape.count, NearPass{pass});
  }
}

void Correspondences::Share(const Temperature& temperature) {
  const bool softassign = rule_.method == AlignmentMethod::Softassign;
  const bool denseForward = IsDense(target_, temperature.targetDensity);
  const bool denseBack = IsDense(probe_, temperature.probeDensity);
  if ((softassign || rule_.twoWay) && (rule_.mahalanobis || !denseBack)) {
    FitMovedTrees();
  }
  const auto variance = static_cast<float>(temperature.scale * temperature.scale);
  const auto probeDensity = static_cast<float>(temperature.probeDensity);
  const auto targetDensity = static_cast<float>(temperature.targetDensity);
  const auto outlierWeight = static_cast<float>(std::exp(-kOutlierDistance * kOutlierDistance / 2));
  Pass forward{Moved(), target_.tree(), variance, 1, outlierWeight * targetDensity};
  Pass back{target_.tree(), Moved(), variance, probeDensity / targetDensity, outlierWeight * probeDensity};
  forward.matches = matches_.data();
  back.fromBias = targetBias_.data();

  if (softassign) {
    // Each side has the root of the slack, so that a lone pair is cut off at the same distance as in EM-ICP.
    back.capacity = std::max(1.0F, back.capacity);
    back.slack = std::sqrt(outlierWeight) * back.capacity;
    back.toBias = probeBias_.data();
    forward.slack = std::sqrt(outlierWeight) * targetDensity;
    forward.fromBias = probeBias_.data();
    if (!std::exchange(hasFactors_, true)) {
      Run(forward, denseForward);
    }
    forward.toBias = targetBias_.data();
    for (int sweep = 0; sweep < kSinkhornSweeps; ++sweep) {
      Run(back, denseBack);
      Run(forward, denseForward);
    }
  } else if (rule_.twoWay) {
    forward.capacity /= 2;
    back.capacity /= 2;
    Run(forward, denseForward);
    Run(back, denseBack);
    forward.toBias = targetBias_.data();
    forward.addUnscaled = true;
    Run(forward, denseForward);
  } else {
    Run(forward, denseForward);
  }
}

std::vector<Moments> Correspondences::Sum(int dimension) const {
  SumMoments sum{Moved(), matches_.data(), dimension, nullptr};
  Buffer<Moments> partials(executor_, static_cast<std::size_t>(poses_) * sum.Runs());
  sum.partials = partials.data();
  ForEachPointTeam(executor_, static_cast<std::int64_t>(partials.size()), sum);
  const std::vector<Moments> runs = partials.ToVector();
  std::vector<Moments> totals(poses_);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    totals[run / sum.Runs()].Merge(runs[run]);
  }
  return totals;
}

std::vector<float> Correspondences::Nearest(const Tree& from, const Tree& to) const {
  Buffer<float> squares(executor_, static_cast<std::size_t>(poses_) * from.shape.count);
  ForEachPoint(executor_, static_cast<std::int64_t>(squares.size()), FindNearest{from, to, squares.data()});
  return squares.ToVector();
}

std::vector<float> Correspondences::NearestToProbe() const {
  return Nearest(Moved(), target_.tree());
}

std::vector<float> Correspondences::NearestToTarget() {
  FitMovedTrees();
  return Nearest(target_.tree(), Moved());
}

}  // namespace cudafilters::matching
