#pragma once

#include "core/points/moments.h"
#include "core/points/pass.h"

namespace cudafilters::matching {

constexpr int kMostNeighbours = 64;

/// Writes a copy of the points for each pose. An index is one lane of one leaf of one copy.
struct MovePoints {
  Tree source;
  const Affine* poses;
  const Point* displacements;  ///< Optional, and added after the pose.
  Leaf* leaves;
  LeafCovariances* covariances;  ///< Optional.

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const int slots = source.shape.leaves * kFan;
    const Affine& pose = poses[index / slots];
    const auto i = static_cast<int>(index % slots);
    Point moved{kNowhere, kNowhere, kNowhere};
    if (i < source.shape.count) {
      moved = Narrowed(pose(Widened(source.At(i))) + (displacements == nullptr ? Vec3{} : Widened(displacements[i])));
    }
    leaves[index / kFan].Set(i % kFan, moved);
    if (covariances != nullptr) {
      covariances[index / kFan].Set(i % kFan, Narrowed(Carried(Widened(source.CovarianceAt(i)), pose.linear)));
    }
  }
};

/// Adds up the matches of a run of points. An index is one run in one pose.
struct SumMoments {
  static constexpr int kRun = 512;

  Tree moved;
  const Match* matches;
  int dimension;
  Moments* partials;

  CUDAFILTERS_HD int Runs() const { return (moved.shape.count + kRun - 1) / kRun; }

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t index) const {
    const std::int64_t pose = index / Runs();
    const int first = static_cast<int>(index % Runs()) * kRun;
    const Tree tree = moved.ForPose(pose);
    Moments sums;
    for (int i = first + team.rank; i < first + kRun && i < tree.shape.count; i += team.size) {
      const Match& match = matches[pose * tree.shape.count + i];
      sums.Add(Widened(tree.At(i)), Widened(match.curvature), Widened(match.pull));
      sums.values[Moments::kSpread] += match.spread;
      sums.values[Moments::kTrace] += match.curvature[0] + match.curvature[1] + (dimension == 3 ? match.curvature[2] : 0);
    }
    CUDAFILTERS_LANES
    for (int entry = 0; entry < Moments::kCount; ++entry) {
      const double total = team.Sum(sums.values[entry]);
      if (team.rank == 0) {
        partials[index].values[entry] = total;
      }
    }
  }
};

/// The squared distance from each point of `from`, in each pose, to the nearest of `to`.
struct FindNearest {
  Tree from;
  Tree to;
  float* squares;

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const std::int64_t pose = index / from.shape.count;
    squares[index] = NearestSquared(to.ForPose(pose), from.ForPose(pose).At(static_cast<int>(index % from.shape.count)));
  }
};

/// The point of the tree that is nearest to each query, by the Mahalanobis distance of that point's covariance.
struct FindNearestByCovariance {
  const Point* queries;
  Tree tree;
  int* nearest;

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const Point p = queries[index];
    float least = kInfinity;
    int best = 0;
    const auto visit = [&](int leaf) {
      for (int i = leaf * kFan; i < (leaf + 1) * kFan && i < tree.shape.count; ++i) {
        const Point q = tree.At(i);
        const Point e = Whitening(tree.CovarianceAt(i))({q[0] - p[0], q[1] - p[1], q[2] - p[2]});
        const float squared = SquaredDistance(e, {});
        best = squared < least ? i : best;
        least = std::min(least, squared);
      }
    };
    visit(CloseLeaf(tree, p));
    VisitNearLeaves(
        tree, p, [&](float variance) { return least * variance; }, visit);
    nearest[index] = best;
  }
};

/// The covariance of each point's nearest `neighbours`, itself included, and of any that tie with the last.
struct EstimateCovariances {
  Tree tree;
  int neighbours;  ///< At most the number of points.
  Symmetric* covariances;

  CUDAFILTERS_HD float SquaredRadius(int i, const Point& p) const {
    // The points beside this one in k-d order give a first bound.
    const int first = std::max(0, std::min(i - neighbours / 2, tree.shape.count - neighbours));
    float bound = 0;
    for (int j = first; j < first + neighbours; ++j) {
      bound = std::max(bound, SquaredDistance(tree.At(j), p));
    }
    std::array<float, kMostNeighbours> sorted{};
    for (int k = 0; k < neighbours; ++k) {
      sorted[k] = bound;
    }
    VisitNearLeaves(
        tree, p, [&](float /*variance*/) { return bound; },
        [&](int leaf) {
          for (int lane = 0; lane < kFan; ++lane) {
            if (const float squared = SquaredDistance(tree.leaves[leaf].Get(lane), p); squared < bound) {
              int k = neighbours - 1;
              for (; k > 0 && sorted[k - 1] > squared; --k) {
                sorted[k] = sorted[k - 1];
              }
              sorted[k] = squared;
              bound = sorted[neighbours - 1];
            }
          }
        });
    return bound;
  }

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const Point p = tree.At(static_cast<int>(index));
    const float reach = 1.00001F * SquaredRadius(static_cast<int>(index), p);
    double count = 0;
    Vec3 sum;
    Mat3 squares = Diagonal({});
    VisitNearLeaves(
        tree, p, [&](float /*variance*/) { return reach; },
        [&](int leaf) {
          for (int lane = 0; lane < kFan; ++lane) {
            if (const Point q = tree.leaves[leaf].Get(lane); SquaredDistance(q, p) < reach) {
              const Vec3 r = Widened(q) - Widened(p);
              count += 1;
              sum = sum + r;
              squares = squares + Outer(r, r);
            }
          }
        });
    covariances[index] = count < 2 ? Symmetric{} : Narrowed((1 / (count - 1)) * (squares - (1 / count) * Outer(sum, sum)));
  }
};

/// Σ k(|p - centre|) · weight at each point p, with the Matérn kernel k(d) = (1 + d / length) exp(-d / length).
struct SumKernels {
  const Point* points;
  Tree centres;
  const Packed<3>* weights;
  float inverseLength;
  Point* sums;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t index) const {
    const Point p = points[index];
    LaneSums<3> lanes;
    for (int leaf = team.rank; leaf < centres.shape.leaves; leaf += team.size) {
      const Leaf& at = centres.leaves[leaf];
      const Packed<3>& weight = weights[leaf];
      CUDAFILTERS_LANES
      for (int lane = 0; lane < kFan; ++lane) {
        const float d =
            inverseLength * std::sqrt(SquaredDistance({at.rows[0][lane], at.rows[1][lane], at.rows[2][lane]}, p));
        const float kernel = (1 + d) * Exp2(-2 * kHalfLog2E * d);
        lanes.Add(0, lane, kernel * weight.rows[0][lane]);
        lanes.Add(1, lane, kernel * weight.rows[1][lane]);
        lanes.Add(2, lane, kernel * weight.rows[2][lane]);
      }
    }
    const Point sum = Narrowed(Vec3{{team.Sum(lanes.Total(0)), team.Sum(lanes.Total(1)), team.Sum(lanes.Total(2))}});
    if (team.rank == 0) {
      sums[index] = sum;
    }
  }
};

}  // namespace cudafilters::matching
