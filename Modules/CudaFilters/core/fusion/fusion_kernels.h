#pragma once

#include "core/base/quasi_random.h"
#include "core/resampling/field.h"

// Patch-based label fusion. At each node of a lattice, every atlas is shifted to where its patch best matches the
// image's. It then votes for the voxels about that node, with a weight that falls with the patches' distance
// and with the registration's error. The image's own values then settle each voxel's two likeliest labels.

namespace cudafilters::fusion {

/// A label's place in the list of all labels.
using Choice = std::uint16_t;
constexpr Choice kAbstains = 0xFFFF;
constexpr Choice kDisputed = 0xFFFE;

/// Shifts along x that are tried side by side.
constexpr int kLanes = 8;

/// Images are stored with a margin that repeats their edge, so that no patch needs a test of its bounds.
struct Layout {
  Int3 size;
  Int3 margin;
  Index3 stored;
  Int3 nodeStep;
  Index3 nodes;

  CUDAFILTERS_HD std::int32_t Shift(int x, int y, int z) const {
    return static_cast<std::int32_t>((z * stored[1] + y) * stored[0] + x);
  }
  CUDAFILTERS_HD std::int32_t At(const Int3& voxel) const {
    return Shift(voxel[0] + margin[0], voxel[1] + margin[1], voxel[2] + margin[2]);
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
  const float* errors;  ///< At the nodes. Only their ratios between atlases count.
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

/// The third index counts the nodes' slices of each atlas in turn.
struct MatchPatch {
  Layout layout;
  Int3 patch;  ///< The radius, in taps.
  Int3 tapStep;
  Int3 search;
  Float3 shiftCost;  ///< For each square voxel.
  float varianceFloor;
  const std::uint8_t* grey;
  const AtlasView* atlases;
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

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Index3 node{index[0], index[1], index[2] % layout.nodes[2]};
    const AtlasView atlas = atlases[index[2] / layout.nodes[2]];
    const std::int32_t centre = layout.At(layout.VoxelOf(node));
    Match& match = matches[layout.NodeAt(index)];
    if (open[layout.NodeAt(node)] == 0 || atlas.choices[centre] == kAbstains) {
      match = {0, -1};
      return;
    }
    const std::uint8_t* own = grey + centre;
    std::int32_t ownSum = 0;
    std::int32_t ownSquares = 0;
    ForEachTap([&](std::int32_t tap) {
      ownSum += own[tap];
      ownSquares += own[tap] * own[tap];
    });
    const float each = 1.0F / static_cast<float>((2 * patch[0] + 1) * (2 * patch[1] + 1) * (2 * patch[2] + 1));
    const float ownMean = each * static_cast<float>(ownSum);
    const float ownPower = each * static_cast<float>(ownSquares);
    const float ownVariance = ownPower - ownMean * ownMean + varianceFloor;

    Match best{0, std::numeric_limits<float>::max()};
    for (int z = -search[2]; z <= search[2]; ++z) {
      for (int y = -search[1]; y <= search[1]; ++y) {
        for (int first = -search[0]; first <= search[0]; first += kLanes) {
          const std::int32_t shift = layout.Shift(first, y, z);
          const std::uint8_t* theirs = atlas.grey + centre + shift;
          std::array<std::int32_t, kLanes> sums{};
          std::array<std::int32_t, kLanes> squares{};
          std::array<std::int32_t, kLanes> products{};
          ForEachTap([&](std::int32_t tap) {
            const std::int32_t value = own[tap];
            for (int lane = 0; lane < kLanes; ++lane) {
              const std::int32_t other = (theirs + tap)[lane];
              sums[lane] += other;
              squares[lane] += other * other;
              products[lane] += other * value;
            }
          });
          for (int lane = 0; lane < kLanes; ++lane) {
            const float mean = each * static_cast<float>(sums[lane]);
            const float power = each * static_cast<float>(squares[lane]);
            const float product = each * static_cast<float>(products[lane]);
            const float correlation = (product - mean * ownMean + varianceFloor) /
                                      std::sqrt(ownVariance * (power - mean * mean + varianceFloor));
            const Float3 step = ToFloat3(Int3{first + lane, y, z});
            const float distance = std::max(1 - correlation, 0.0F) + Dot(Scaled(step, step), shiftCost);
            if (first + lane <= search[0] && distance < best.distance) {
              best = {shift + lane, distance};
            }
          }
        }
      }
    }
    match = best;
  }
};

/// The logarithm of an atlas's weight at a node. It is indexed as `MatchPatch` is.
struct WeighMatch {
  Layout layout;
  Int3 region;  ///< A radius, in nodes.
  float distanceFloor;
  float patchPower;
  float regionPower;
  float errorPower;
  const AtlasView* atlases;
  const Match* matches;
  float* weights;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Index3 node{index[0], index[1], index[2] % layout.nodes[2]};
    const Match* centre = matches + layout.NodeAt(index);
    if (centre->distance < 0) {
      weights[layout.NodeAt(index)] = std::numeric_limits<float>::lowest();
      return;
    }
    const auto first = [&](int axis) { return -std::min<std::int64_t>(region[axis], node[axis]); };
    const auto last = [&](int axis) {
      return std::min<std::int64_t>(region[axis], layout.nodes[axis] - 1 - node[axis]);
    };
    float sum = 0;
    float count = 0;
    for (std::int64_t z = first(2); z <= last(2); ++z) {
      for (std::int64_t y = first(1); y <= last(1); ++y) {
        for (std::int64_t x = first(0); x <= last(0); ++x) {
          const float distance = centre[layout.NodeAt({x, y, z})].distance;
          sum += std::max(distance, 0.0F);
          count += distance >= 0 ? 1 : 0;
        }
      }
    }
    constexpr float kLeastError = 1e-9F;
    const float error = atlases[index[2] / layout.nodes[2]].errors[layout.NodeAt(node)];
    weights[layout.NodeAt(index)] = -patchPower * std::log(centre->distance + distanceFloor) -
                                    regionPower * std::log(sum / count + distanceFloor) -
                                    errorPower * std::log(error > kLeastError ? error : kLeastError);
  }
};

/// Turns the logarithms at a node into shares.
struct ShareWeights {
  std::int64_t nodes;
  int count;
  float* weights;

  CUDAFILTERS_HD void operator()(std::int64_t node) const {
    float most = -1e30F;  // Far above the weight of an atlas that does not reach the node.
    for (int atlas = 0; atlas < count; ++atlas) {
      most = std::max(most, weights[atlas * nodes + node]);
    }
    float sum = 0;
    for (int atlas = 0; atlas < count; ++atlas) {
      sum += weights[atlas * nodes + node] = std::exp(weights[atlas * nodes + node] - most);
    }
    for (int atlas = 0; atlas < count; ++atlas) {
      weights[atlas * nodes + node] /= std::max(sum, 1.0F);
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

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t at = layout.At(ToInt3(voxel));
    const auto first = [&](int axis) {
      return DivideUp(std::max<std::int64_t>(voxel[axis] - reach[axis], 0), layout.nodeStep[axis]);
    };
    const auto last = [&](int axis) {
      return std::min((voxel[axis] + reach[axis]) / layout.nodeStep[axis], layout.nodes[axis] - 1);
    };
    const auto tent = [&](int axis, std::int64_t node) {
      const auto apart = static_cast<float>(node * layout.nodeStep[axis] - voxel[axis]);
      return 1 - std::abs(apart) / static_cast<float>(reach[axis] + 1);
    };
    const Index3 from{first(0), first(1), first(2)};
    const Index3 to{last(0), last(1), last(2)};
    Ballot ballot;
    float settled = 0;
    for (std::int64_t z = from[2]; z <= to[2]; ++z) {
      for (std::int64_t y = from[1]; y <= to[1]; ++y) {
        for (std::int64_t x = from[0]; x <= to[0]; ++x) {
          const std::int64_t node = layout.NodeAt({x, y, z});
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
    opinions[DenseOffset(ToInt3(voxel), layout.size)] = agreed[at] == kAbstains ? Opinion{} : ballot.Count();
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

/// Weighs a voxel's two labels by how the image itself looks where each of them is likely. Only the image's values
/// count here, so neither shading nor an atlas's contrast can mislead it.
struct Reconsider {
  Layout layout;
  Int3 window;  ///< The radius, in taps.
  Int3 tapStep;
  Int3 near;  ///< In voxels.
  float greyScale;
  float lookPower;
  float neighbourPower;
  const std::uint8_t* grey;
  const Opinion* votes;
  const Opinion* before;
  Opinion* after;

  struct Support {
    std::array<float, 2> all{};
    std::array<float, 2> alike{};
  };

  CUDAFILTERS_HD Support Gather(const Int3& voxel, const Opinion& own, const Int3& radius, const Int3& step) const {
    const auto first = [&](int axis) {
      return voxel[axis] - std::min(radius[axis], voxel[axis] / step[axis]) * step[axis];
    };
    const auto last = [&](int axis) {
      return std::min(voxel[axis] + radius[axis] * step[axis], layout.size[axis] - 1);
    };
    const int value = grey[layout.At(voxel)];
    Support support;
    for (int z = first(2); z <= last(2); z += step[2]) {
      for (int y = first(1); y <= last(1); y += step[1]) {
        for (int x = first(0); x <= last(0); x += step[0]) {
          const Opinion other = before[DenseOffset({x, y, z}, layout.size)];
          const float difference = greyScale * static_cast<float>(grey[layout.At({x, y, z})] - value);
          const float likeness = 1 / (1 + difference * difference);
          for (int side = 0; side < 2; ++side) {
            const float share = other.ShareOf(own.choices[side]);
            support.all[side] += share;
            support.alike[side] += share * likeness * likeness;
          }
        }
      }
    }
    return support;
  }

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    constexpr float kLeast = 1e-3F;
    const Int3 voxel = ToInt3(index);
    Opinion own = votes[DenseOffset(voxel, layout.size)];
    if (own.shares[1] > kLeast) {
      const Support wide = Gather(voxel, own, window, tapStep);
      const Support close = Gather(voxel, own, near, {1, 1, 1});
      const auto score = [&](int side) {
        return std::log(own.shares[side]) + lookPower * std::log((wide.alike[side] + kLeast) / (wide.all[side] + 1)) +
               neighbourPower * (close.all[side] / (close.all[0] + close.all[1] + kLeast));
      };
      const float lead = score(0) - score(1);
      const float both = own.shares[0] + own.shares[1];
      const float share = both / (1 + std::exp(-std::abs(lead)));
      own = {{own.choices[lead < 0 ? 1 : 0], own.choices[lead < 0 ? 0 : 1]}, {share, both - share}};
    }
    after[DenseOffset(voxel, layout.size)] = own;
  }
};

struct StoreOpinion {
  Index3 strides;
  const Opinion* votes;
  const Opinion* opinions;
  const double* labels;
  MutablePixels fused;
  MutablePixels confidence;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int64_t at = Offset(voxel, strides);
    const Choice choice = opinions[at].choices[0];
    fused.Store(voxel, labels[choice]);
    confidence.Store(voxel, std::min(votes[at].ShareOf(choice), 1.0F));
  }
};

}  // namespace cudafilters::fusion
