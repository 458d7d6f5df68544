#pragma once

#include "core/base/executor.h"
#include "core/points/point_tree.h"

// One pass of soft correspondences. A pair at the offset r weighs w = exp(-rᵀ P r / 2), where the precision P inverts
// the scale's variance plus, for the Mahalanobis distance, both points' covariances. No weight is ever stored.

namespace cudafilters::matching {

/// Pairs more standard deviations apart than this may be left out. Each weighs less than 4.1e-5.
constexpr float kCutoff = 4.5F;
constexpr float kHalfLog2E = 0.72134752F;

/// The sums over one point's pairs.
struct Match {
  float mass;           ///< Σ w
  Point pull;           ///< Σ w P r
  Symmetric curvature;  ///< Σ w P
  float spread;         ///< Σ w |P r|², which equals the curvature's trace when the scale suits the residuals.
};

/// The host keeps a sum for each lane, and the device one in all.
#if defined(__CUDA_ARCH__)
constexpr int kSumLanes = 1;
#else
constexpr int kSumLanes = kFan;
#endif

template <int N>
struct LaneSums {
  std::array<std::array<float, kSumLanes>, N> sums{};

  CUDAFILTERS_HD void Add(int row, int lane, float value) { sums[row][lane % kSumLanes] += value; }
  CUDAFILTERS_HD float Total(int row) const {
    float total = 0;
    for (const float sum : sums[row]) {
      total += sum;
    }
    return total;
  }
};

struct EuclideanSums : LaneSums<5> {
  /// `bias` holds the base-2 logarithm of a factor for each point of the leaf.
  CUDAFILTERS_HD void AddLeaf(const Point& p, const Leaf& leaf, const Packed<1>& bias, float precision) {
    CUDAFILTERS_LANES
    for (int lane = 0; lane < kFan; ++lane) {
      const float x = leaf.rows[0][lane] - p[0];
      const float y = leaf.rows[1][lane] - p[1];
      const float z = leaf.rows[2][lane] - p[2];
      const float squared = x * x + y * y + z * z;
      AddPair(lane, Exp2(bias.rows[0][lane] - kHalfLog2E * precision * squared), x, y, z, squared);
    }
  }

  CUDAFILTERS_HD void AddPair(int lane, float weight, float x, float y, float z, float squared) {
    Add(0, lane, weight);
    Add(1, lane, weight * x);
    Add(2, lane, weight * y);
    Add(3, lane, weight * z);
    Add(4, lane, weight * squared);
  }

  CUDAFILTERS_HD Match ToMatch(float precision) const {
    const float diagonal = precision * Total(0);
    return {Total(0),
            {precision * Total(1), precision * Total(2), precision * Total(3)},
            {diagonal, diagonal, diagonal, 0, 0, 0},
            precision * (precision * Total(4))};
  }
};

CUDAFILTERS_HD float InverseRoot(float x) {
#if defined(__CUDA_ARCH__)
  return rsqrtf(x);
#else
  return 1 / std::sqrt(x);
#endif
}

/// The inverse of the Cholesky factor of a covariance. Cofactors would lose a needle's thin axes in float.
struct Whitening {
  float xx, yx, yy, zx, zy, zz;

  CUDAFILTERS_HD explicit Whitening(const Symmetric& s) {
    const float jitter = 2e-6F * (s[0] + s[1] + s[2]);  // Keeps the pivots above their rounding errors.
    xx = InverseRoot(s[0] + jitter);
    const float a = s[3] * xx;
    const float b = s[4] * xx;
    yy = InverseRoot(s[1] + jitter - a * a);
    const float c = (s[5] - a * b) * yy;
    zz = InverseRoot(s[2] + jitter - b * b - c * c);
    yx = -a * xx * yy;
    zy = -c * yy * zz;
    zx = -(b * xx + c * yx) * zz;
  }
  CUDAFILTERS_HD Point operator()(const Point& r) const {
    return {xx * r[0], yx * r[0] + yy * r[1], zx * r[0] + zy * r[1] + zz * r[2]};
  }
};

struct MahalanobisSums : LaneSums<11> {
  /// Adds `kCount` points of a leaf. `own` is the covariance of `p` plus the scale's.
  template <int kCount = kFan>
  CUDAFILTERS_HD void AddLeaf(const Point& p, const Symmetric& own, const Leaf& leaf, const LeafCovariances& theirs,
                              const Packed<1>& bias, int first = 0) {
    CUDAFILTERS_LANES
    for (int k = 0; k < kCount; ++k) {
      const int lane = first + k;
      const auto both = [&](int entry) { return own[entry] + theirs.rows[entry][lane]; };
      const Whitening u({both(0), both(1), both(2), both(3), both(4), both(5)});
      const Point e = u({leaf.rows[0][lane] - p[0], leaf.rows[1][lane] - p[1], leaf.rows[2][lane] - p[2]});
      const float weight = Exp2(bias.rows[0][lane] - kHalfLog2E * (e[0] * e[0] + e[1] * e[1] + e[2] * e[2]));
      const float x = u.xx * e[0] + u.yx * e[1] + u.zx * e[2];
      const float y = u.yy * e[1] + u.zy * e[2];
      const float z = u.zz * e[2];
      Add(0, lane, weight);
      Add(1, lane, weight * x);
      Add(2, lane, weight * y);
      Add(3, lane, weight * z);
      Add(4, lane, weight * (u.xx * u.xx + u.yx * u.yx + u.zx * u.zx));
      Add(5, lane, weight * (u.yy * u.yy + u.zy * u.zy));
      Add(6, lane, weight * u.zz * u.zz);
      Add(7, lane, weight * (u.yx * u.yy + u.zx * u.zy));
      Add(8, lane, weight * u.zx * u.zz);
      Add(9, lane, weight * u.zy * u.zz);
      Add(10, lane, weight * x * x + weight * y * y + weight * z * z);
    }
  }

  CUDAFILTERS_HD Match ToMatch() const {
    return {Total(0),
            {Total(1), Total(2), Total(3)},
            {Total(4), Total(5), Total(6), Total(7), Total(8), Total(9)},
            Total(10)};
  }
};

/// Sums the pairs of each point of `from`, in each pose, and finds its factor: capacity / (mass + slack). The slack
/// bounds every factor, so weights may underflow at any temperature without harm.
struct Pass {
  Tree from;
  Tree to;
  float variance = 1;
  float capacity = 1;
  float slack = 0;
  const Packed<1>* toBias = nullptr;  ///< The logarithms of the factors of `to`, for each pose; null for factors of 1.
  Packed<1>* fromBias = nullptr;      ///< Optional: receives those of `from`.
  Match* matches = nullptr;           ///< Optional: receives the sums times the factor,
  bool addUnscaled = false;           ///< or has the bare sums added to it.

  CUDAFILTERS_HD Packed<1> BiasOf(std::int64_t pose, int leaf) const {
    return toBias == nullptr ? Packed<1>{} : toBias[pose * to.shape.leaves + leaf];
  }

  CUDAFILTERS_HD void Deliver(std::int64_t pose, int i, const Match& sums) const {
    const float factor = capacity / (sums.mass + slack);
    if (fromBias != nullptr) {
      fromBias[pose * from.shape.leaves + i / kFan].rows[0][i % kFan] = std::log2(factor);
    }
    if (matches == nullptr) {
      return;
    }
    Match& out = matches[pose * from.shape.count + i];
    Match match = addUnscaled ? out : Match{};
    const float weight = addUnscaled ? 1 : factor;
    match.mass += weight * sums.mass;
    match.spread += weight * sums.spread;
    for (int axis = 0; axis < 3; ++axis) {
      match.pull[axis] += weight * sums.pull[axis];
    }
    for (int entry = 0; entry < 6; ++entry) {
      match.curvature[entry] += weight * sums.curvature[entry];
    }
    out = match;
  }
};

/// A Euclidean pass over the pairs within the cutoff. An index is one point in one pose.
struct NearPass : Pass {
  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const std::int64_t pose = index / from.shape.count;
    const auto i = static_cast<int>(index % from.shape.count);
    const Point p = from.ForPose(pose).At(i);
    const Tree tree = to.ForPose(pose);
    const float precision = 1 / variance;
    EuclideanSums sums;
    VisitNearLeaves(
        tree, p, [&](float /*theirs*/) { return kCutoff * kCutoff * variance; },
        [&](int leaf) { sums.AddLeaf(p, tree.leaves[leaf], BiasOf(pose, leaf), precision); });
    Deliver(pose, i, sums.ToMatch(precision));
  }
};

/// One point of `from` in a pass by the Mahalanobis distance.
struct MahalanobisProbe {
  CUDAFILTERS_HD MahalanobisProbe(const Pass& pass, std::int64_t pose, int i)
      : point(pass.from.ForPose(pose).At(i)), covariance(pass.from.ForPose(pose).CovarianceAt(i)) {
    for (int axis = 0; axis < 3; ++axis) {
      covariance[axis] += pass.variance;
    }
    widest = WidestVariance(covariance);
  }
  /// The squared distance beyond which points of no more than that variance are past the cutoff.
  CUDAFILTERS_HD float Reach(float theirs) const { return kCutoff * kCutoff * (widest + theirs); }

  Point point;
  Symmetric covariance;  ///< With the scale's.
  float widest = 0;
};

/// A pass by the Mahalanobis distance over the pairs within the cutoff. Both trees have covariances.
void RunMahalanobisPass(const Host& host, const Pass& pass, int poses);
void RunMahalanobisPass(const Cuda& cuda, const Pass& pass, int poses);

/// A Euclidean pass over all pairs, which needs no boxes.
void RunDensePass(const Host& host, const Pass& pass, int poses);
void RunDensePass(const Cuda& cuda, const Pass& pass, int poses);

}  // namespace cudafilters::matching
