#pragma once

#include <memory>

#include "core/memory/buffer.h"
#include "core/points/point_input.h"
#include "core/points/point_tree.h"

namespace cudafilters::matching {

/// One point from each run of 2^halvings points of a cloud, with their tree in host memory and on the back end.
class Level {
 public:
  Level(const Executor& executor, std::vector<Point> points, const std::vector<Symmetric>& covariances, int halvings);

  int count() const { return shape_.count; }
  int halvings() const { return halvings_; }
  const std::vector<Point>& points() const { return points_; }
  /// The median distance from a point to the nearest other one.
  double spacing() const { return spacing_; }
  Tree tree() const { return {shape_, leaves_.data(), nodes_.data(), covariances_.data()}; }
  /// The median mass that one of these points gathers from them all, itself included, at a Euclidean scale.
  double Density(double scale) const;

 private:
  Tree HostTree() const { return {shape_, hostLeaves_.data(), hostNodes_.data()}; }

  std::vector<Point> points_;
  int halvings_;
  TreeShape shape_;
  double spacing_ = 0;
  std::vector<Leaf> hostLeaves_;
  std::vector<Node> hostNodes_;
  Buffer<Leaf> leaves_;
  Buffer<Node> nodes_;
  Buffer<LeafCovariances> covariances_;
};

/// Where a cloud's covariances come from.
struct CovarianceSource {
  bool used = false;   ///< If so, a set that was given none has covariances of 0,
  int neighbours = 0;  ///< unless they are to be estimated from this many neighbours.
};

/// A point set in float, centred on its bulk and in k-d order, with thinner levels that are made when first needed.
class Cloud {
 public:
  /// The cloud's frame is the set's after `map`, centred, and measured in `unit`s.
  Cloud(const Executor& executor, const PointInput& input, const Affine& map, double unit,
        const CovarianceSource& source = {});

  const Affine& toFrame() const { return toFrame_; }
  double radius() const { return radius_; }
  /// The median, over the points, of the variance along an axis.
  double variance() const { return variance_; }
  /// For each point in k-d order, its place in the input and its covariance in the cloud's frame.
  const std::vector<int>& order() const { return order_; }
  const std::vector<Symmetric>& covariances() const { return covariances_; }

  const Level& Whole() const { return Halved(0); }
  const Level& Halved(int halvings) const;
  /// The finest level with at most `count` points.
  const Level& AtMost(int count) const;
  /// The coarsest level whose spacing is at most `spacing`, or else the whole. It has more than `least` / 2 points.
  const Level& Resolving(double spacing, int least = 64) const;

 private:
  void EstimateFromNeighbours(int neighbours, int dimension);

  const Executor& executor_;
  Affine toFrame_;
  double radius_ = 0;
  double variance_ = 0;
  std::vector<Point> points_;
  std::vector<int> order_;
  std::vector<Symmetric> covariances_;
  mutable std::array<std::unique_ptr<Level>, 32> levels_;
};

/// Throws `InputError` unless covariances can be estimated from that many neighbours.
void CheckNeighbours(int neighbours);

}  // namespace cudafilters::matching
