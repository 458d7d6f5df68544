#pragma once

#include "core/base/quasi_random.h"
#include "core/image/masked_image.h"
#include "core/resampling/field.h"

// Patch-based label fusion. At each node of a lattice, every atlas is shifted to where its patch best matches the
// image's. It then votes for the voxels about that node, with a weight that falls with the patches' distance
// and with the registration's error.

namespace cudafilters::fusion {

/// A label's place in the list of all labels.
using Choice = std::uint16_t;
constexpr Choice kAbstains = 0xFFFF;
constexpr Choice kDisputed = 0xFFFE;

/// Shifts along x that the host tries side by side.
constexpr int kLanes = 8;

/// Images are stored with a margin that repeats their edge, so that no patch needs a test of its bounds.
/// The work covers a box of the image, from whose corner voxels and nodes are counted.
struct Layout {
  Int3 size;
  Int3 margin;
  Index3 stored;
  Int3 nodeStep;
  Index3 nodes;
  Int3 corner{};

  CUDAFILTERS_HD std::int32_t Shift(int x, int y, int z) const {
    return static_cast<std::int32_t>((z * stored[1] + y) * stored[0] + x);
  }
  CUDAFILTERS_HD std::int32_t At(const Int3& voxel) const {
    return Shift(margin[0] + corner[0], margin[1] + corner[1], margin[2] + corner[2]) +
           Shift(voxel[0], voxel[1], voxel[2]);
  }
  CUDAFILTERS_HD bool Holds(const Int3& voxel) const {
    return std::min(std::min(voxel[0], voxel[1]), voxel[2]) >= 0 && voxel[0] < size[0] && voxel[1] < size[1] &&
           voxel[2] < size[2];
  }
  CUDAFILTERS_HD Int3 VoxelOf(const Index3& node) const {
    Int3 voxel = ToInt3(node);
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] *= nodeStep[axis];
    }
    return voxel;
  }
  CUDAFILTERS_HD std::int64_t NodeAt(const Index3& node) const { return Offset(node, DenseStrides(nodes)); }
  /// The offset, in an image without the margin, of the voxel that a stored one repeats.
  CUDAFILTERS_HD std::int32_t Source(const Index3& index) const {
    Int3 voxel = ToInt3(index);
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = std::min(std::max(voxel[axis] - margin[axis], 0), size[axis] - 1);
    }
    return DenseOffset(voxel, size);
  }
};

struct Match {
  std::int32_t shift;
  float distance;  ///< Negative where the atlas does not reach.
};

struct AtlasView {
  const std::uint8_t* grey;
  const Choice* choices;
  Pixels errors;  ///< At the nodes. Only their ratios between atlases count.
};

/// The number of entries of a sorted list that are not above `value`.
template <class T>
CUDAFILTERS_HD int CountUpTo(const T* sorted, int count, T value) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) / 2;
    if (sorted[middle] <= value) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

struct DrawPair {
  const float* first;
  const float* second;
  std::int64_t voxels;
  std::array<float, 2>* pairs;

  CUDAFILTERS_HD void operator()(std::int64_t draw) const {
    const std::uint64_t at = Hash(draw) % voxels;
    pairs[draw] = {first[at], second[at]};
  }
};

/// Maps values to bytes by a piecewise linear curve that ends within 0 and 1.
struct PackGrey {
  Layout layout;
  const float* values;
  const float* from;
  const float* to;
  int knots;
  std::uint8_t* grey;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const float value = values[layout.Source(index)];
    const int above = CountUpTo(from, knots, value);
    const int low = std::max(above - 1, 0);
    const int high = std::min(above, knots - 1);
    const float part = high > low ? (value - from[low]) / (from[high] - from[low]) : 0;
    grey[Offset(index, DenseStrides(layout.stored))] =
        static_cast<std::uint8_t>(255 * (to[low] + part * (to[high] - to[low])) + 0.5F);
  }
};

struct PackChoices {
  Layout layout;
  const float* values;  ///< The atlas abstains where these are NaN.
  const double* labels;
  const double* known;  ///< Sorted, with every value of `labels`.
  const Choice* choicesOfKnown;
  int count;
  Choice* choices;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const std::int32_t source = layout.Source(index);
    const Choice choice = choicesOfKnown[std::max(CountUpTo(known, count, labels[source]) - 1, 0)];
    choices[Offset(index, DenseStrides(layout.stored))] = std::isnan(values[source]) ? Choice{kAbstains} : choice;
  }
};

struct FindAgreement {
  const AtlasView* atlases;
  int count;
  Choice* agreed;

  CUDAFILTERS_HD void operator()(std::int64_t at) const {
    Choice common = kAbstains;
    for (int atlas = 0; atlas < count; ++atlas) {
      if (const Choice choice = atlases[atlas].choices[at]; choice != kAbstains && choice != common) {
        common = common == kAbstains ? choice : Choice{kDisputed};
      }
    }
    agreed[at] = common;
  }
};

/// Finds the box in which any atlas has a label other than 0.
struct BoundLabels {
  using Result = VoxelStatistics;
  Layout layout;
  const Choice* agreed;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    if (const Choice choice = agreed[layout.At(ToInt3(voxel))]; choice != 0 && choice != kAbstains) {
      result.Merge({1, 1, 0, 0, voxel, voxel});
    }
  }
};

/// A node is open if the voxels for which it votes do not all have one label from all atlases.
struct MarkOpenNode {
  Layout layout;
  Int3 reach;
  const Choice* agreed;
  std::uint8_t* open;

  CUDAFILTERS_HD void operator()(const Index3& node) const {
    const Choice* centre = agreed + layout.At(layout.VoxelOf(node));
    bool varies = *centre == kDisputed;
    for (int z = -reach[2]; z <= reach[2] && !varies; ++z) {
      for (int y = -reach[1]; y <= reach[1]; ++y) {
        for (int x = -reach[0]; x <= reach[0]; ++x) {
          const Choice choice = centre[layout.Shift(x, y, z)];
          varies |= (choice != *centre) & (choice != kAbstains);
        }
      }
    }
    open[layout.NodeAt(node)] = varies ? 1 : 0;
  }
};

/// A team matches every atlas at one node. Matches and weights are stored atlas by atlas.
struct MatchPatches {
  Layout layout;
  Int3 patch;  ///< The radius, in taps.
  Int3 tapStep;
  Int3 search;
  Float3 shiftCost;  ///< For each square voxel.
  float varianceFloor;
  const std::uint8_t* grey;
  const AtlasView* atlases;
  int count;
  const std::uint8_t* open;
  Match* matches;

  template <class Visit>
  CUDAFILTERS_HD void ForEachTap(const Visit& visit) const {
    for (int z = -patch[2]; z <= patch[2]; ++z) {
      for (int y = -patch[1]; y <= patch[1]; ++y) {
        const std::int32_t row = layout.Shift(0, y * tapStep[1], z * tapStep[2]);
        for (int x = -patch[0]; x <= patch[0]; ++x) {
          visit(row + x * tapStep[0]);
        }
      }
    }
  }

  template <class Team>
  CUDAFILTERS_HD Match Search(const Team& team, const std::uint8_t* own, const std::uint8_t* theirs) const {
    constexpr int kSideBySide = Team::size == 1 ? kLanes : 1;
    std::int32_t ownSum = 0;
    std::int32_t ownSquares = 0;
    ForEachTap([&](std::int32_t tap) {
      ownSum += own[tap];
      ownSquares += own[tap] * own[tap];
    });
    const float each = 1.0F / static_cast<float>((2 * patch[0] + 1) * (2 * patch[1] + 1) * (2 * patch[2] + 1));
    const float ownMean = each * static_cast<float>(ownSum);
    const float ownVariance = each * static_cast<float>(ownSquares) - ownMean * ownMean + varianceFloor;

    const int across = 2 * search[0] / kSideBySide + 1;
    const int down = 2 * search[1] + 1;
    const auto stepOf = [&](int group, int lane) {
      return Int3{group % across * kSideBySide + lane - search[0], group / across % down - search[1],
                  group / across / down - search[2]};
    };
    constexpr float kNone = std::numeric_limits<float>::max();
    float least = kNone;
    int best = 0;
    for (int group = team.rank; group < across * down * (2 * search[2] + 1); group += team.size) {
      Int3 step = stepOf(group, 0);
      const std::uint8_t* shifted = theirs + layout.Shift(step[0], step[1], step[2]);
      std::array<std::int32_t, kSideBySide> sums{};
      std::array<std::int32_t, kSideBySide> squares{};
      std::array<std::int32_t, kSideBySide> products{};
      ForEachTap([&](std::int32_t tap) {
        const std::int32_t value = own[tap];
        for (int lane = 0; lane < kSideBySide; ++lane) {
          const std::int32_t other = (shifted + tap)[lane];
          sums[lane] += other;
          squares[lane] += other * other;
          products[lane] += other * value;
        }
      });
      for (int lane = 0; lane < kSideBySide && step[0] <= search[0]; ++lane, ++step[0]) {
        const float mean = each * static_cast<float>(sums[lane]);
        const float power = each * static_cast<float>(squares[lane]);
        const float product = each * static_cast<float>(products[lane]);
        const float correlation =
            (product - mean * ownMean + varianceFloor) / std::sqrt(ownVariance * (power - mean * mean + varianceFloor));
        const float distance = std::max(1 - correlation, 0.0F) + Dot(Scaled(ToFloat3(step), ToFloat3(step)), shiftCost);
        if (distance < least) {
          least = distance;
          best = group * kSideBySide + lane;
        }
      }
    }
    const float distance = team.Least(least);
    best = static_cast<int>(team.Least(least == distance ? static_cast<float>(best) : kNone));
    const Int3 step = stepOf(best / kSideBySide, best % kSideBySide);
    return {layout.Shift(step[0], step[1], step[2]), distance};
  }

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t node) const {
    const std::int32_t centre = layout.At(layout.VoxelOf(IndexAt(node, layout.nodes)));
    for (int atlas = 0; atlas < count; ++atlas) {
      const bool votes = open[node] != 0 && atlases[atlas].choices[centre] != kAbstains;
      const Match match = votes ? Search(team, grey + centre, atlases[atlas].grey + centre) : Match{0, -1};
      if (team.rank == 0) {
        matches[atlas * Product(layout.nodes) + node] = match;
      }
    }
  }
};

/// A team gives every atlas its share of an open node's vote.
struct WeighMatches {
  Layout layout;
  Int3 region;  ///< A radius, in nodes.
  float distanceFloor;
  float patchPower;
  float regionPower;
  float errorPower;
  const AtlasView* atlases;
  int count;
  const std::uint8_t* open;
  const Match* matches;
  float* weights;

  template <class Team>
  CUDAFILTERS_HD float MeanDistance(const Team& team, const Int3& node, const Match* ofAtlas) const {
    const Int3 nodes = ToInt3(layout.nodes);
    const auto first = [&](int axis) { return std::max(node[axis] - region[axis], 0); };
    const auto side = [&](int axis) { return std::min(node[axis] + region[axis] + 1, nodes[axis]) - first(axis); };
    std::array<float, 2> sums{};
    for (int row = team.rank; row < side(1) * side(2); row += team.size) {
      const Match* along = ofAtlas + DenseOffset({first(0), first(1) + row % side(1), first(2) + row / side(1)}, nodes);
      for (int x = 0; x < side(0); ++x) {
        sums[0] += std::max(along[x].distance, 0.0F);
        sums[1] += along[x].distance >= 0 ? 1 : 0;
      }
    }
    sums = team.Sums(sums);
    return sums[0] / sums[1];
  }

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t node) const {
    constexpr float kLeastError = 1e-9F;
    if (open[node] == 0) {
      return;
    }
    const Index3 index = IndexAt(node, layout.nodes);
    Index3 inImage = index;
    for (int axis = 0; axis < 3; ++axis) {
      inImage[axis] += layout.corner[axis] / layout.nodeStep[axis];
    }
    const std::int64_t nodes = Product(layout.nodes);
    float most = -1e30F;  // Far above the logarithm for an atlas that does not reach the node.
    for (int atlas = 0; atlas < count; ++atlas) {
      float logarithm = std::numeric_limits<float>::lowest();
      if (const float distance = matches[atlas * nodes + node].distance; distance >= 0) {
        const auto error = static_cast<float>(atlases[atlas].errors.Load(inImage));
        logarithm = -patchPower * std::log(distance + distanceFloor) -
                    regionPower * std::log(MeanDistance(team, ToInt3(index), matches + atlas * nodes) + distanceFloor) -
                    errorPower * std::log(error > kLeastError ? error : kLeastError);
      }
      most = std::max(most, logarithm);
      if (team.rank == 0) {
        weights[atlas * nodes + node] = logarithm;
      }
    }
    if (team.rank == 0) {
      float sum = 0;
      for (int atlas = 0; atlas < count; ++atlas) {
        sum += weights[atlas * nodes + node] = std::exp(weights[atlas * nodes + node] - most);
      }
      for (int atlas = 0; atlas < count; ++atlas) {
        weights[atlas * nodes + node] /= std::max(sum, 1.0F);
      }
    }
  }
};

/// A voxel's two likeliest labels.
struct Opinion {
  std::array<Choice, 2> choices{};
  std::array<float, 2> shares{};

  CUDAFILTERS_HD float ShareOf(Choice choice) const {
    return choices[0] == choice ? shares[0] : (choices[1] == choice ? shares[1] : 0);
  }
  /// This with `weight` times `other`, of which the two strongest labels stay.
  CUDAFILTERS_HD Opinion Plus(const Opinion& other, float weight) const {
    Opinion sum = *this;
    for (int side = 0; side < 2; ++side) {
      const Choice choice = other.choices[side];
      if (const float share = weight * other.shares[side] + sum.ShareOf(choice); choice == sum.choices[0]) {
        sum.shares[0] = share;
      } else if (share > sum.shares[0]) {
        sum = {{choice, sum.choices[0]}, {share, sum.shares[0]}};
      } else if (share > sum.shares[1]) {
        sum = {{sum.choices[0], choice}, {sum.shares[0], share}};
      }
    }
    return sum;
  }
};

/// The votes for one voxel. When more labels turn up than it has room for, the weakest gives way.
class Ballot {
 public:
  CUDAFILTERS_HD void Add(Choice choice, float weight) {
    int slot = 0;
    for (int other = 0; other < kSlots; ++other) {
      if (choices_[other] == choice && votes_[other] > 0) {
        slot = other;
        break;
      }
      slot = votes_[other] < votes_[slot] ? other : slot;
    }
    votes_[slot] = weight + (choices_[slot] == choice ? votes_[slot] : 0);
    choices_[slot] = choice;
    total_ += weight;
  }

  CUDAFILTERS_HD Opinion Count() const {
    Opinion opinion;
    for (int slot = 0; slot < kSlots; ++slot) {
      if (const float share = votes_[slot] / total_; share > opinion.shares[0]) {
        opinion = {{choices_[slot], opinion.choices[0]}, {share, opinion.shares[0]}};
      } else if (share > opinion.shares[1]) {
        opinion.choices[1] = choices_[slot];
        opinion.shares[1] = share;
      }
    }
    return opinion;
  }

 private:
  static constexpr int kSlots = 8;
  std::array<Choice, kSlots> choices_{};
  std::array<float, kSlots> votes_{};
  float total_ = 0;
};

struct Vote {
  Layout layout;
  Int3 reach;
  float background;  ///< The weight of a vote for 0.
  const AtlasView* atlases;
  int count;
  const Choice* agreed;
  const std::uint8_t* open;
  const Match* matches;
  const float* weights;
  Opinion* opinions;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const Int3 nodes = ToInt3(layout.nodes);
    const std::int32_t at = layout.At(voxel);
    const auto first = [&](int axis) {
      return (std::max(voxel[axis] - reach[axis], 0) + layout.nodeStep[axis] - 1) / layout.nodeStep[axis];
    };
    const auto last = [&](int axis) {
      return std::min((voxel[axis] + reach[axis]) / layout.nodeStep[axis], nodes[axis] - 1);
    };
    const auto tent = [&](int axis, int node) {
      const auto apart = static_cast<float>(node * layout.nodeStep[axis] - voxel[axis]);
      return 1 - std::abs(apart) / static_cast<float>(reach[axis] + 1);
    };
    const Int3 from{first(0), first(1), first(2)};
    const Int3 to{last(0), last(1), last(2)};
    Ballot ballot;
    float settled = 0;
    for (int z = from[2]; z <= to[2]; ++z) {
      for (int y = from[1]; y <= to[1]; ++y) {
        for (int x = from[0]; x <= to[0]; ++x) {
          const std::int32_t node = DenseOffset({x, y, z}, nodes);
          const float nearness = tent(0, x) * tent(1, y) * tent(2, z);
          if (open[node] == 0) {
            settled += nearness;
          } else {
            Poll(node, at, nearness, ballot);
          }
        }
      }
    }
    if (agreed[at] < kDisputed) {
      ballot.Add(agreed[at], settled + 1e-6F);
    }
    opinions[DenseOffset(voxel, layout.size)] = agreed[at] == kAbstains ? Opinion{} : ballot.Count();
  }

  CUDAFILTERS_HD void Poll(std::int64_t node, std::int32_t at, float nearness, Ballot& ballot) const {
    constexpr float kLeastShare = 1e-3F;
    for (int atlas = 0; atlas < count; ++atlas, node += Product(layout.nodes)) {
      if (weights[node] < kLeastShare) {
        continue;
      }
      if (const Choice choice = atlases[atlas].choices[at + matches[node].shift]; choice != kAbstains) {
        ballot.Add(choice, (choice == 0 ? background : 1) * nearness * weights[node]);
      }
    }
  }
};

}  // namespace cudafilters::fusion
