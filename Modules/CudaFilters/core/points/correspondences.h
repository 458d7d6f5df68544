#pragma once

#include "core/points/cloud.h"
#include "core/points/moments.h"
#include "core/points/pass.h"

// The probe is the set that moves, and the target the one that stays. Either may be the caller's fixed set.

namespace cudafilters::matching {

/// A point this many standard deviations from the other set is half an outlier.
constexpr double kOutlierDistance = 3;
constexpr int kSinkhornSweeps = 2;

struct Rule {
  AlignmentMethod method = AlignmentMethod::EmIcp;
  bool mahalanobis = false;
  /// Whether EM-ICP also shares each target point among the probe's, which keeps a free scale from collapsing.
  bool twoWay = false;
};

struct Temperature {
  double scale = 1;  ///< The standard deviation that is added to every pair.
  /// What each set's `Level::Density` is at this scale. They set the slack for outliers and the capacities.
  double probeDensity = 1;
  double targetDensity = 1;
};

/// The soft correspondences between a probe, in several poses at once, and a target.
class Correspondences {
 public:
  Correspondences(const Executor& executor, const Level& probe, const Level& target, int poses, const Rule& rule = {});

  /// Moves the probe to each pose, and then each point by its displacement if there are any.
  void Place(const std::vector<Affine>& poses, const std::vector<Point>& displacements = {});
  /// Queues the passes that fill `matches`. Softassign carries its factors over from the last call.
  void Share(const Temperature& temperature);

  /// For each probe point in each pose.
  const Buffer<Match>& matches() const { return matches_; }
  /// For each pose.
  std::vector<Moments> Sum(int dimension) const;
  /// The squared distance to the other set's nearest point, for each probe or target point in each pose.
  std::vector<float> NearestToProbe() const;
  std::vector<float> NearestToTarget();

 private:
  Tree Moved() const;
  void FitMovedTrees();
  void Run(const Pass& pass, bool dense) const;
  std::vector<float> Nearest(const Tree& from, const Tree& to) const;

  const Executor& executor_;
  const Level& probe_;
  const Level& target_;
  int poses_;
  Rule rule_;
  bool hasFactors_ = false;
  Buffer<Affine> placed_;
  Buffer<Leaf> leaves_;
  Buffer<Node> nodes_;
  Buffer<LeafCovariances> covariances_;
  Buffer<Packed<1>> probeBias_;
  Buffer<Packed<1>> targetBias_;
  Buffer<Match> matches_;
};

}  // namespace cudafilters::matching
