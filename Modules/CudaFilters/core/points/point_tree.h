#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/base/affine.h"
#include "core/base/extent.h"

// Points in k-d order, eight to a leaf, under a tree of boxes with eight children to a node. Node n has the children
// 8n + 1 to 8n + 8, so the tree needs no links, and a walk needs no stack.

/// Stands before a loop over eight lanes, which the host runs as one vector and the device unrolls.
#if defined(__CUDA_ARCH__)
#define CUDAFILTERS_LANES _Pragma("unroll")
#elif defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define CUDAFILTERS_LANES _Pragma("GCC unroll 1")
#else
#define CUDAFILTERS_LANES
#endif

namespace cudafilters::matching {

constexpr int kFan = 8;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// Real coordinates stay within `kFarthest`. The last leaf is filled up with points at `kNowhere`.
constexpr float kFarthest = 1e6F;
constexpr float kNowhere = 1e9F;

using Lanes = std::array<float, kFan>;
using Point = std::array<float, 3>;
using Symmetric = std::array<float, 6>;  ///< xx, yy, zz, xy, xz, yz.

/// `N` values for each of eight points.
template <std::size_t N>
struct alignas(16) Packed {
  std::array<Lanes, N> rows;

  CUDAFILTERS_HD std::array<float, N> Get(int lane) const {
    std::array<float, N> values{};
    for (std::size_t row = 0; row < N; ++row) {
      values[row] = rows[row][lane];
    }
    return values;
  }
  CUDAFILTERS_HD void Set(int lane, const std::array<float, N>& values) {
    for (std::size_t row = 0; row < N; ++row) {
      rows[row][lane] = values[row];
    }
  }
};

using Leaf = Packed<3>;
using LeafCovariances = Packed<6>;

/// The boxes of eight children. That of a missing child is empty.
struct alignas(16) Node {
  std::array<Lanes, 3> low;
  std::array<Lanes, 3> high;
  Lanes variance;  ///< No point below has more in any direction.
};

CUDAFILTERS_HD Vec3 Widened(const Point& p) {
  return {{p[0], p[1], p[2]}};
}
CUDAFILTERS_HD Point Narrowed(const Vec3& p) {
  Point point{};
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = static_cast<float>(std::fmin(std::fmax(p[axis], -double{kFarthest}), double{kFarthest}));
  }
  return point;
}
CUDAFILTERS_HD Mat3 Widened(const Symmetric& s) {
  return {{Vec3{{s[0], s[3], s[4]}}, Vec3{{s[3], s[1], s[5]}}, Vec3{{s[4], s[5], s[2]}}}};
}
CUDAFILTERS_HD Symmetric Narrowed(const Mat3& m) {
  return {static_cast<float>(m[0][0]), static_cast<float>(m[1][1]), static_cast<float>(m[2][2]),
          static_cast<float>(m[0][1]), static_cast<float>(m[0][2]), static_cast<float>(m[1][2])};
}

/// The covariance of points after `linear` has acted on them.
CUDAFILTERS_HD Mat3 Carried(const Mat3& covariance, const Mat3& linear) {
  return linear * covariance * Transposed(linear);
}

/// An upper bound on the eigenvalues.
CUDAFILTERS_HD float WidestVariance(const Symmetric& s) {
  const float xy = std::abs(s[3]);
  const float xz = std::abs(s[4]);
  const float yz = std::abs(s[5]);
  return std::min(s[0] + s[1] + s[2], std::max(s[0] + xy + xz, std::max(s[1] + xy + yz, s[2] + xz + yz)));
}

CUDAFILTERS_HD float SquaredDistance(const Point& a, const Point& b) {
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) + (a[2] - b[2]) * (a[2] - b[2]);
}

/// 2^x to six digits, which the host can vectorise. Below 2^-60 it may be 0.
CUDAFILTERS_HD float Exp2(float x) {
#if defined(__CUDA_ARCH__)
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  const float bounded = std::max(x, -60.0F);
  const std::int32_t exponent = static_cast<std::int32_t>(bounded + 127.5F);
  const float f = bounded - static_cast<float>(exponent - 127);
  const std::int32_t bits = exponent << 23;
  float whole = 0;
  std::memcpy(&whole, &bits, sizeof whole);
  const float tail = 9.618129e-3F + f * (1.333356e-3F + f * 1.540353e-4F);
  const float power = whole * (1 + f * (0.6931472F + f * (0.2402265F + f * (0.05550411F + f * tail))));
  return x > -60 ? power : 0;
#endif
}

CUDAFILTERS_HD int LowestBit(std::uint64_t bits) {
#if defined(__CUDA_ARCH__)
  return __ffs(static_cast<int>(bits)) - 1;
#elif defined(__GNUC__)
  return __builtin_ctzll(bits);
#else
  int bit = 0;
  while ((bits >> bit & 1U) == 0) {
    ++bit;
  }
  return bit;
#endif
}

struct TreeShape {
  TreeShape() = default;
  explicit TreeShape(std::int64_t points) : count(static_cast<int>(points)), leaves((count + kFan - 1) / kFan) {
    for (int span = kFan; span < leaves; span *= kFan) {
      firstLeaf = kFan * firstLeaf + 1;
    }
    nodes = firstLeaf / kFan + (leaves + kFan - 1) / kFan;
  }

  int count = 0;
  int leaves = 0;
  int firstLeaf = 1;  ///< The number that leaf 0 has as a child.
  int nodes = 0;
};

/// One tree, or one for each of several poses, stored one after another.
struct Tree {
  TreeShape shape;
  const Leaf* leaves = nullptr;
  const Node* nodes = nullptr;
  const LeafCovariances* covariances = nullptr;  ///< May be null.
  bool perPose = false;

  CUDAFILTERS_HD Tree ForPose(std::int64_t pose) const {
    const std::int64_t copy = perPose ? pose : 0;
    return {shape, leaves + copy * shape.leaves, nodes == nullptr ? nullptr : nodes + copy * shape.nodes,
            covariances == nullptr ? nullptr : covariances + copy * shape.leaves};
  }
  CUDAFILTERS_HD Point At(int i) const { return leaves[i / kFan].Get(i % kFan); }
  CUDAFILTERS_HD Symmetric CovarianceAt(int i) const {
    return covariances == nullptr ? Symmetric{} : covariances[i / kFan].Get(i % kFan);
  }
};

CUDAFILTERS_HD float SquaredGap(const Node& node, int child, const Point& p) {
  const auto gap = [&](int axis) {
    return std::max(std::max(node.low[axis][child] - p[axis], p[axis] - node.high[axis][child]), 0.0F);
  };
  return gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2);
}

/// Calls `visit(leaf)` for each leaf that is reached by way of `nearChildren(node)`, which gives a bit for each child.
template <class NearChildren, class Visit>
CUDAFILTERS_HD void Walk(const TreeShape& shape, const NearChildren& nearChildren, const Visit& visit) {
  int node = 0;
  std::uint64_t pending = nearChildren(0);  // A byte for each ancestor, with the current node's lowest.
  while (true) {
    // Finding the next leaf is a loop of its own, so that the threads of a warp work on their leaves together.
    int child = 0;
    while (pending != 0 && child < shape.firstLeaf) {
      if ((pending & 0xffU) == 0) {
        pending >>= kFan;
        node = (node - 1) / kFan;
        continue;
      }
      child = kFan * node + 1 + LowestBit(pending);
      pending &= pending - 1;
      if (child < shape.firstLeaf) {
        node = child;
        pending = pending << kFan | nearChildren(node);
      }
    }
    if (child < shape.firstLeaf) {
      return;
    }
    visit(child - shape.firstLeaf);
  }
}

/// Calls `visit(leaf)` for each leaf whose box is at a squared distance from `p` below `reach(the box's variance)`.
/// The reach may shrink on the way.
template <class Reach, class Visit>
CUDAFILTERS_HD void VisitNearLeaves(const Tree& tree, const Point& p, const Reach& reach, const Visit& visit) {
  const auto nearChildren = [&](int index) {
    const Node& node = tree.nodes[index];
    std::uint32_t mask = 0;
    CUDAFILTERS_LANES
    for (int child = 0; child < kFan; ++child) {
      mask |= static_cast<std::uint32_t>(SquaredGap(node, child, p) < reach(node.variance[child])) << child;
    }
    return mask;
  };
  Walk(tree.shape, nearChildren, visit);
}

/// A leaf close to `p`, which gives a search its first bound.
CUDAFILTERS_HD int CloseLeaf(const Tree& tree, const Point& p) {
  int node = 0;
  while (node < tree.shape.firstLeaf) {
    Lanes gaps{};
    CUDAFILTERS_LANES
    for (int child = 0; child < kFan; ++child) {
      gaps[child] = SquaredGap(tree.nodes[node], child, p);
    }
    int best = 0;
    float least = gaps[0];
    for (int child = 1; child < kFan; ++child) {
      best = gaps[child] < least ? child : best;
      least = std::min(least, gaps[child]);
    }
    node = kFan * node + 1 + best;
  }
  return node - tree.shape.firstLeaf;
}

/// The least squared distance from `p` to a point of the tree that is above `beyond`.
CUDAFILTERS_HD float NearestSquared(const Tree& tree, const Point& p, float beyond = -1) {
  float least = kInfinity;
  const auto visit = [&](int leaf) {
    for (int lane = 0; lane < kFan; ++lane) {
      const float squared = SquaredDistance(tree.leaves[leaf].Get(lane), p);
      least = squared > beyond ? std::min(least, squared) : least;
    }
  };
  visit(CloseLeaf(tree, p));
  VisitNearLeaves(
      tree, p, [&](float /*variance*/) { return least; }, visit);
  return least;
}

/// Fits the boxes of one tier of nodes, in every pose's tree, to their children. An index is one child of one node.
struct FitBoxes {
  Tree trees;
  Node* nodes;
  int first;     ///< The tier's first node,
  int children;  ///< and how many children it has in all.

  CUDAFILTERS_HD int Slots() const { return (children + kFan - 1) / kFan * kFan; }

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const std::int64_t pose = index / Slots();
    const auto slot = static_cast<int>(index % Slots());
    const Tree tree = trees.ForPose(pose);
    const int child = kFan * first + 1 + slot;
    Point low{kInfinity, kInfinity, kInfinity};
    Point high{-kInfinity, -kInfinity, -kInfinity};
    float variance = 0;
    for (int lane = 0; lane < kFan && slot < children; ++lane) {
      const bool isLeaf = child >= tree.shape.firstLeaf;
      const int point = kFan * slot + lane;
      if (isLeaf && point >= tree.shape.count) {
        break;
      }
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] =
            std::min(low[axis], isLeaf ? tree.leaves[slot].rows[axis][lane] : tree.nodes[child].low[axis][lane]);
        high[axis] =
            std::max(high[axis], isLeaf ? tree.leaves[slot].rows[axis][lane] : tree.nodes[child].high[axis][lane]);
      }
      variance =
          std::max(variance, isLeaf ? WidestVariance(tree.CovarianceAt(point)) : tree.nodes[child].variance[lane]);
    }
    Node& node = nodes[pose * tree.shape.nodes + first + slot / kFan];
    for (int axis = 0; axis < 3; ++axis) {
      node.low[axis][slot % kFan] = low[axis];
      node.high[axis][slot % kFan] = high[axis];
    }
    node.variance[slot % kFan] = variance;
  }
};

}  // namespace cudafilters::matching
