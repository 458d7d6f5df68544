#pragma once

#include "core/base/atomic.h"
#include "core/fusion/voting_kernels.h"

namespace cudafilters::fusion {

/// The image whose differences stop `SpreadAlong`. It is logarithmic, so that dark organs have edges too.
struct DrawEdges {
  static constexpr float kDarkest = 30;   ///< Added to a grey value.
  static constexpr float kEdge = 0.086F;  ///< The relative step that stops most of the spreading.

  Layout layout;
  Int3 radius;
  Float3 falloff;  ///< Of a Gaussian, for each square voxel.
  const std::uint8_t* grey;
  float* edges;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const std::uint8_t* centre = grey + layout.At(ToInt3(index));
    float sum = 0;
    float weights = 0;
    for (int z = -radius[2]; z <= radius[2]; ++z) {
      for (int y = -radius[1]; y <= radius[1]; ++y) {
        for (int x = -radius[0]; x <= radius[0]; ++x) {
          const Float3 step = ToFloat3(Int3{x, y, z});
          const float weight = std::exp(-Dot(Scaled(step, step), falloff));
          sum += weight * static_cast<float>(centre[layout.Shift(x, y, z)]);
          weights += weight;
        }
      }
    }
    edges[DenseOffset(ToInt3(index), layout.size)] = std::log(sum / weights + kDarkest) / kEdge;
  }
};

/// Averages the opinions on one line, with weights that fall with distance and at every edge on the way.
struct SpreadAlong {
  Int3 size;
  int axis;
  float decay;  ///< For each voxel.
  const float* edges;
  const Opinion* before;
  Opinion* sums;
  Opinion* after;  ///< It may be `before`.

  CUDAFILTERS_HD void operator()(std::int64_t line) const {
    const std::int64_t stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const std::int64_t first = line / stride * stride * size[axis] + line % stride;
    const std::int64_t last = first + (size[axis] - 1) * stride;
    const auto link = [&](std::int64_t a, std::int64_t b) { return std::exp(-decay - std::abs(edges[a] - edges[b])); };
    Opinion carried;
    for (std::int64_t at = first; at <= last; at += stride) {
      sums[at] = carried = before[at].Plus(carried, link(at, std::max(at - stride, first)));
    }
    carried = {};
    for (std::int64_t at = last; at >= first; at -= stride) {
      const float weight = link(at, std::min(at + stride, last));
      const Opinion both = sums[at].Plus(carried, weight);
      const float each = 1 / std::max(both.shares[0] + both.shares[1], 1.0F);
      carried = before[at].Plus(carried, weight);
      after[at] = {both.choices, {each * both.shares[0], each * both.shares[1]}};
    }
  }
};

constexpr int kGreyBins = 32;

CUDAFILTERS_HD int BinOf(std::uint8_t grey) {
  return grey / (256 / kGreyBins);
}

/// What the voxels have in which a label has won, and those in which it had votes but lost.
struct Census {
  static constexpr int kUnit = 256;

  std::array<std::int64_t, kGreyBins> won;
  std::array<std::int64_t, kGreyBins> lost;
  // Of the voxels that it has won, times `kUnit`.
  std::int64_t surface;  ///< In square cells.
  std::int64_t dissent;  ///< The votes for other labels.
  std::int64_t leakage;  ///< What has spread there from other labels.
};

struct TakeCensus {
  Layout layout;
  Int3 faces;  ///< The area of a voxel's face across each axis, in the unit of `Census::surface`.
  const std::uint8_t* grey;
  const Opinion* votes;
  const Opinion* spread;
  const Opinion* opinions;
  Census* censuses;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const int bin = BinOf(grey[layout.At(voxel)]);
    const Choice winner = opinions[DenseOffset(voxel, layout.size)].choices[0];
    const Opinion voted = votes[DenseOffset(voxel, layout.size)];
    for (int side = 0; side < 2; ++side) {
      if (const Choice loser = voted.choices[side]; loser != winner && loser != 0 && voted.shares[side] > 0) {
        AddAtomically(&censuses[loser].lost[bin], 1);
      }
    }
    if (winner == 0) {
      return;
    }
    int surface = 0;
    for (int face = 0; face < 6; ++face) {
      Int3 next = voxel;
      next[face / 2] += face % 2 == 0 ? -1 : 1;
      const bool ends = layout.Holds(next) && opinions[DenseOffset(next, layout.size)].choices[0] != winner;
      surface += ends ? faces[face / 2] : 0;
    }
    const auto add = [](std::int64_t& sum, int term) {
      if (term > 0) {
        AddAtomically(&sum, term);
      }
    };
    const auto others = [&](const Opinion& opinion) {
      return static_cast<int>(std::lround(Census::kUnit * (1 - opinion.ShareOf(winner))));
    };
    Census& census = censuses[winner];
    add(census.won[bin], 1);
    add(census.surface, surface);
    add(census.dissent, others(voted));
    add(census.leakage, others(spread[DenseOffset(voxel, layout.size)]));
  }
};

struct Portrait {
  std::array<float, kGreyBins> evidence;  ///< The logarithm of how much more often it wins with a grey than loses.
  float voteFloor;
  float spreadPower;
};

/// Spreading wears away a structure that is thin, or that no edge bounds, such as a lobe. So a label trusts it by its
/// thickness, which is its volume over its surface, and by how little leaks in beyond what the atlases' dissent
/// explains. Where no atlas has voted for a label, it can win only as far as they dissent.
struct Portray {
  static constexpr float kRarest = 0.085F;  ///< The share that every grey is granted.
  static constexpr float kVoteFloor = 0.064F;
  static constexpr float kSpreadPower = 3.8F;
  static constexpr float kThinnest = 1.5F;  ///< In cells.
  static constexpr float kThickest = 5;
  static constexpr float kMostLeakage = 0.41F;
  static constexpr float kMostLeakageForDissent = 4.5F;

  const Census* censuses;
  Portrait* portraits;

  CUDAFILTERS_HD void operator()(std::int64_t label) const {
    const Census& census = censuses[label];
    float won = 1;
    float lost = 1;
    for (int bin = 0; bin < kGreyBins; ++bin) {
      won += static_cast<float>(census.won[bin]);
      lost += static_cast<float>(census.lost[bin]);
    }
    for (int bin = 0; bin < kGreyBins; ++bin) {
      const auto share = [&](const std::array<std::int64_t, kGreyBins>& counts, float all) {
        const std::int64_t near = counts[std::max(bin - 1, 0)] + counts[std::min(bin + 1, kGreyBins - 1)];
        return static_cast<float>(2 * counts[bin] + near) / (4 * all) + kRarest;
      };
      portraits[label].evidence[bin] = std::log(share(census.won, won) / share(census.lost, lost));
    }
    const auto mean = [&](std::int64_t sum) { return static_cast<float>(sum) / (Census::kUnit * won); };
    const float thickness = label == 0 ? kThickest : 1 / std::max(mean(census.surface) + 6 / won, 1 / kThickest);
    const float most = std::min(kMostLeakageForDissent * mean(census.dissent + 1), float{kMostLeakage});
    const float sealed = std::min(std::max(2 * (1 - mean(census.leakage) / most), 0.0F), 1.0F);
    portraits[label].spreadPower = kSpreadPower * sealed * std::max(std::log(thickness / kThinnest), 0.0F);
    portraits[label].voteFloor = kVoteFloor * (label == 0 ? 1 : mean(census.dissent));
  }
};

/// Weighs a voxel's two likeliest labels by their votes, by what has spread there, and by how the image looks where
/// each of them is likely: nearby, and as a whole.
struct Reconsider {
  static constexpr float kLookWidth = 5.9F;  ///< The difference at which grey values cease to be alike.
  static constexpr float kLookPower = 0.39F;
  static constexpr float kNeighbourPower = 1.7F;
  static constexpr float kPortraitPower = 0.77F;
  static constexpr float kSpreadFloor = 0.045F;

  Layout layout;
  Int3 window;  ///< The radius, in taps.
  Int3 tapStep;
  Int3 near;  ///< In voxels.
  const std::uint8_t* grey;
  const Portrait* portraits;
  const Opinion* votes;
  const Opinion* spread;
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
          const float difference = (1 / kLookWidth) * static_cast<float>(grey[layout.At({x, y, z})] - value);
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
    constexpr float kSpreadSay = 0.01F;  // In the choice of the two labels.
    const Int3 voxel = ToInt3(index);
    const std::int32_t at = DenseOffset(voxel, layout.size);
    const Opinion voted = votes[at];
    const Opinion own = voted.Plus(spread[at], kSpreadSay);
    if (voted.shares[0] == 0 || own.shares[1] < kLeast) {
      after[at] = voted;
      return;
    }
    const Support wide = Gather(voxel, own, window, tapStep);
    const Support close = Gather(voxel, own, near, {1, 1, 1});
    const Portrait& first = portraits[own.choices[0]];
    const Portrait& second = portraits[own.choices[1]];
    const float voteFloor = std::min(first.voteFloor, second.voteFloor);
    const float spreadPower = std::min(first.spreadPower, second.spreadPower);
    const auto score = [&](int side) {
      const Choice choice = own.choices[side];
      return std::log(voted.ShareOf(choice) + voteFloor) +
             spreadPower * std::log(spread[at].ShareOf(choice) + kSpreadFloor) +
             kLookPower * std::log((wide.alike[side] + kLeast) / (wide.all[side] + 1)) +
             kNeighbourPower * (close.all[side] / (close.all[0] + close.all[1] + kLeast)) +
             kPortraitPower * portraits[choice].evidence[BinOf(grey[layout.At(voxel)])];
    };
    const float lead = score(0) - score(1);
    const float both = voted.shares[0] + voted.shares[1];
    const float share = both / (1 + std::exp(-std::abs(lead)));
    after[at] = {{own.choices[lead < 0 ? 1 : 0], own.choices[lead < 0 ? 0 : 1]}, {share, both - share}};
  }
};

/// Outside the box of the opinions, an atlas has either 0 or no vote.
struct StoreOpinion {
  Layout box;
  const Choice* agreed;
  const Opinion* votes;
  const Opinion* opinions;
  const double* labels;
  MutablePixels fused;
  MutablePixels confidence;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    Int3 voxel = ToInt3(index);
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] -= box.corner[axis];
    }
    Choice choice = 0;
    float share = agreed[box.At(voxel)] == kAbstains ? 0 : 1;
    if (box.Holds(voxel)) {
      choice = opinions[DenseOffset(voxel, box.size)].choices[0];
      share = std::min(votes[DenseOffset(voxel, box.size)].ShareOf(choice), 1.0F);
    }
    fused.Store(index, labels[choice]);
    confidence.Store(index, share);
  }
};

}  // namespace cudafilters::fusion
