#pragma once

#include "core/convolution/fused_filter.h"
#include "core/similarity/measure.h"

namespace cudafilters {

/// Charges each displacement by its squared length, so that a block with nothing to say stays where it is.
struct ChargeLength {
  Float3 weights;
  float* costs;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Float3 shift = ToFloat3(Displacements::At(static_cast<int>(index[0])));
    costs[index[1] * Displacements::kCount + index[0]] = Dot(Scaled(shift, weights), shift);
  }
};

/// A team takes one line of blocks, and gives each block and displacement the least cost of the whole line, which is
/// exact dynamic programming. After all three axes each block has heard from every other, along a tree.
struct SolveLine {
  static constexpr int kSide = Displacements::kSide;
  static constexpr int kLabels = Displacements::kCount;
  static constexpr int kTeamSize = 256;

  Int3 blocks;
  int axis;
  Float3 penalties;  ///< For a difference of one voxel along each axis between two neighbours' displacements.
  const float* costs;
  float* totals;

  template <class Team>
  CUDAFILTERS_HOT_TEAM void operator()(const Team& team, std::int64_t line) const {
    const std::int64_t stride = axis == 0 ? 1 : axis == 1 ? blocks[0] : blocks[0] * blocks[1];
    const int length = axis == 0 ? blocks[0] : axis == 1 ? blocks[1] : blocks[2];
    const std::int64_t first = line / stride * stride * length + line % stride;
    CUDAFILTERS_SHARED std::array<float, 3 * kLabels> scratch;
    float* const message = scratch.data();
    float* const sum = message + kLabels;
    float* const spare = sum + kLabels;
    for (int way = 0; way < 2; ++way) {
      for (int step = 0; step < length; ++step) {
        const std::int64_t at = (first + (way == 0 ? step : length - 1 - step) * stride) * kLabels;
        const float base = step > 0 ? message[kLabels / 2] : 0;
        // The way out adds to the costs, and the way back to that sum. Two loops, so that all loads are queued first.
        const float* const earlier = way == 0 ? costs : totals;
        for (int label = team.rank; label < kLabels; label += team.size) {
          const float heard = step > 0 ? message[label] - base : 0;
          sum[label] = costs[at + label] + heard;
          spare[label] = earlier[at + label] + heard;
        }
        for (int label = team.rank; label < kLabels; label += team.size) {
          totals[at + label] = spare[label];
        }
        team.Sync();
        Spread(team, sum, penalties.z, spare);
        Spread(team, spare, penalties.y, sum);
        Spread(team, sum, penalties.x, message);
      }
    }
  }

  /// The distance transform along the labels' slowest axis, which becomes their fastest.
  template <class Team>
  CUDAFILTERS_HD static void Spread(const Team& team, const float* __restrict from, float penalty,
                                    float* __restrict to) {
    for (int row = team.rank; row < kSide * kSide; row += team.size) {
      std::array<float, kSide> least;
      for (int i = 0; i < kSide; ++i) {
        least[i] = from[i * kSide * kSide + row];
      }
      for (int i = 1; i < kSide; ++i) {
        least[i] = std::min(least[i], least[i - 1] + penalty);
      }
      for (int i = kSide - 2; i >= 0; --i) {
        least[i] = std::min(least[i], least[i + 1] + penalty);
      }
      for (int i = 0; i < kSide; ++i) {
        to[row * kSide + i] = least[i];
      }
    }
    team.Sync();
  }
};

/// The mean of the displacements whose cost is near the least, so that rounding cannot tip the choice.
struct ChooseDisplacement {
  const float* costs;
  float softness;
  Float3 blocksPerVoxel;
  MutableFieldView chosen;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t block) const {
    const float* own = costs + block * Displacements::kCount;
    float least = own[0];
    for (int label = team.rank; label < Displacements::kCount; label += team.size) {
      least = std::min(least, own[label]);
    }
    least = team.Least(least);
    Float3 sum;
    float total = 0;
    for (int label = team.rank; label < Displacements::kCount; label += team.size) {
      if (const float nearness = 1 - (own[label] - least) / softness; nearness > 0) {
        sum = sum + (nearness * nearness) * ToFloat3(Displacements::At(label));
        total += nearness * nearness;
      }
    }
    if (const Channels<4> sums = team.Sums(Channels<4>{sum.x, sum.y, sum.z, total}); team.rank == 0) {
      chosen.Set({static_cast<std::int32_t>(block), 0, 0}, Scaled((1 / sums[3]) * ToFloat3(sums), blocksPerVoxel));
    }
  }
};

/// The mean of a field and of what its opposite says it should be.
struct MeetHalfway {
  FieldView own;
  FieldView opposite;
  MutableFieldView met;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Float3 shift = own.At(ToInt3(voxel));
    met.Set(ToInt3(voxel), 0.5F * (shift - opposite.Interpolate(ToFloat3(voxel) + shift).value));
  }
};

/// Makes `step` the field that takes it first, and `field` after it.
struct ComposeFields {
  MutableFieldView step;
  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Float3 shift = step.At(ToInt3(voxel));
    step.Set(ToInt3(voxel), shift + field.Interpolate(ToFloat3(voxel) + shift).value);
  }
};

}  // namespace cudafilters
