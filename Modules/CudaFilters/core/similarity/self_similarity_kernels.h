#pragma once

#include "core/base/affine_entries.h"
#include "core/convolution/fused_filter.h"
#include "core/similarity/descriptor.h"
#include "core/similarity/measure.h"

namespace cudafilters {

/// The squared differences along the six diagonals of the planes yz, xz and xy, as means over a patch. The other six of
/// the twelve are the same at a neighbouring voxel.
struct MeasurePatches {
  static constexpr int kDiagonals = 6;
  static constexpr int kChannels = kDiagonals + 1;
  static constexpr int kRadius = 1;
  static constexpr bool kReplicate = false;

  const float* image;
  Int3 size;
  Float3 legs;       ///< The distance to a neighbour in voxels: 1, or less across thick slices, or 0 in a flat image.
  Float3 planes;     ///< The weights of xy, xz and yz.
  float* distances;  ///< A volume for each diagonal, with NaN where the voxel is left out.

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const {
    const std::int32_t offset = DenseOffset(voxel, size);
    const float centre = image[offset];
    // Where one neighbour is missing, the line from the other goes on.
    const auto rises = [&](int axis, std::int32_t stride, float leg) {
      const bool hasNext = voxel[axis] + 1 < size[axis];
      const bool hasLast = voxel[axis] > 0;
      const float up = leg * (image[offset + (hasNext ? stride : 0)] - centre) + (hasNext ? 0 : kNaN);
      const float down = leg * (image[offset - (hasLast ? stride : 0)] - centre) + (hasLast ? 0 : kNaN);
      const float ahead = std::isnan(up) ? (std::isnan(down) ? 0 : -down) : up;
      return std::array{ahead, std::isnan(down) ? -ahead : down};
    };
    const auto x = rises(0, 1, legs.x);
    const auto y = rises(1, size[0], legs.y);
    const auto z = rises(2, size[0] * size[1], legs.z);
    const auto square = [](float value) { return value * value; };
    return {planes.z * square(y[0] - z[0]),  planes.z * square(y[0] - z[1]), planes.y * square(x[0] - z[0]),
            planes.y * square(x[0] - z[1]),  planes.x * square(x[0] - y[0]), planes.x * square(x[0] - y[1]),
            std::isnan(centre) ? 0.0F : 1.0F};
  }

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& sums) const {
    const std::int32_t offset = DenseOffset(voxel, size);
    const std::int64_t volume = std::int64_t{size[0]} * size[1] * size[2];
    const float share = std::isnan(image[offset]) ? kNaN : 1 / sums[kDiagonals];
    return [=] {
      for (int diagonal = 0; diagonal < kDiagonals; ++diagonal) {
        distances[diagonal * volume + offset] = share * sums[diagonal];
      }
    };
  }
};

/// A team turns one row's patch distances into descriptors.
struct DescribeRow {
  const float* distances;
  Int3 size;
  Int3 steps;   ///< To a neighbour, in whole voxels.
  float floor;  ///< Added to the mean distance, so that a flat region has no descriptor.
  Descriptor* descriptors;

  template <class Team>
  CUDAFILTERS_HOT_TEAM void operator()(const Team& team, std::int64_t row) const {
    const int width = size[0];
    const std::int64_t volume = std::int64_t{width} * size[1] * size[2];
    const auto y = static_cast<int>(row % size[1]);
    const auto z = static_cast<int>(row / size[1]);
    // A twin beyond a face is the voxel itself.
    const auto shift = [&](int i, int j, int k) {
      const Int3 to{i * steps[0], j * steps[1], k * steps[2]};
      return y + to[1] >= 0 && y + to[1] < size[1] && z + to[2] >= 0 && z + to[2] < size[2] ? DenseOffset(to, size) : 0;
    };
    const std::array<int, MeasurePatches::kDiagonals> twins{shift(0, -1, -1), shift(0, -1, 1),  shift(-1, 0, -1),
                                                            shift(-1, 0, 1),  shift(-1, -1, 0), shift(-1, 1, 0)};
    const int firstWithLeft = steps[0];
    const float* const first = distances + row * width;
    Descriptor* const output = descriptors + row * width;
    const float least = floor;
    for (int x = team.rank; x < width; x += team.size) {
      std::array<float, Descriptor::kEntries> values;
      float total = 0;
      for (int diagonal = 0; diagonal < MeasurePatches::kDiagonals; ++diagonal) {
        const float* const own = first + diagonal * volume + x;
        // What lies left of a row is the end of another, or of the diagonal before.
        const float twin = own[twins[diagonal]];
        values[2 * diagonal] = *own;
        values[2 * diagonal + 1] = std::isnan(twin) | ((diagonal >= 2) & (x < firstWithLeft)) ? *own : twin;
        total += values[2 * diagonal] + values[2 * diagonal + 1];
      }
      const bool valid = !std::isnan(total);
      const float scale = 1 / (total * (1.0F / Descriptor::kEntries) + least);
      float mean = 0;
      for (float& value : values) {
        const float t = scale * value;
        value = valid ? Descriptor::kScale / (1 + t + 0.5F * t * t) : 0;  // The start of the series of exp.
        mean += value * (1.0F / Descriptor::kEntries);
      }
      const auto byte = [&](int entry) {
        return (static_cast<std::uint32_t>(static_cast<int>(values[entry] - mean + 256.5F)) & 255U)
               << (8 * (entry % 4));
      };
      const auto word = [&](int entry) { return byte(entry) | byte(entry + 1) | byte(entry + 2) | byte(entry + 3); };
      output[x] = {{word(0), word(4), word(8), valid ? 1U : 0U}};
    }
  }
};

/// The descriptors of two images on one grid.
struct DescribedPair {
  /// In voxels. Details this far apart are taken to be unrelated.
  static constexpr int kFar = 3;

  CUDAFILTERS_HD std::int32_t Stride(int axis) const { return axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1]; }

  /// The slope of the match by a shift, between a voxel and the next. It is antisymmetric in the two images, so it is 0
  /// where they are equal, and where only one shows anything. Its count is not 0 if just one of its terms is missing.
  CUDAFILTERS_HD DotSum Slope(std::int32_t offset, std::int32_t next) const {
    DotSum toward;
    DotSum away;
    toward.Add(fixed[offset], warped[next]);
    away.Add(fixed[next], warped[offset]);
    return toward -= away;
  }

  /// At the edge of missing data the match also grows with the overlap. A pose should follow that, but a field would
  /// be sucked into every masked hole.
  template <bool kSeeksOverlap>
  CUDAFILTERS_HD Float3 Pull(const Int3& voxel, std::int32_t offset) const {
    const auto total = [](const DotSum& slope) { return kSeeksOverlap || slope.Count() == 0 ? slope.Total() : 0; };
    const auto along = [&](int axis) {
      const std::int32_t ahead = offset + (voxel[axis] + 1 < size[axis] ? Stride(axis) : 0);
      const std::int32_t behind = offset - (voxel[axis] > 0 ? Stride(axis) : 0);
      return (0.25F / Descriptor::kUnit) *
             static_cast<float>(total(Slope(offset, ahead)) + total(Slope(behind, offset)));
    };
    return {along(0), along(1), along(2)};
  }

  /// The mean match of a voxel with those `kFar` away along the axes that are long enough.
  CUDAFILTERS_HD float Chance(const Int3& voxel, std::int32_t offset) const {
    DotSum sum;
    for (int axis = 0; axis < 3; ++axis) {
      // Neighbouring voxels look opposite ways, which evens out a slope.
      const int far = (voxel[0] + voxel[1] + voxel[2]) % 2 == 0 ? kFar : -kFar;
      if (voxel[axis] + far >= 0 && voxel[axis] + far < size[axis]) {
        sum.Add(fixed[offset], warped[offset + far * Stride(axis)]);
      }
    }
    if (sum.Count() == 0) {
      sum.Add(fixed[offset], warped[offset]);
    }
    return static_cast<float>(sum.Total()) / static_cast<float>(std::max(sum.Count(), 1));
  }

  const Descriptor* fixed;
  const Descriptor* warped;
  Int3 size;
};

struct AddDescriptorForce {
  DescribedPair pair;
  ForceSink sink;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    sink(voxel, pair.Pull<false>(voxel, DenseOffset(voxel, pair.size)))();
  }
};

struct SumAgreement {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      count += other.count;
      match += other.match;
      chance += other.chance;
      energy += other.energy;
    }

    double count = 0;
    double match = 0;
    double chance = 0;
    double energy = 0;  ///< What the voxels would score with themselves.
  };

  DescribedPair pair;

  CUDAFILTERS_HD void operator()(const Index3& index, Result& result) const {
    const std::int32_t offset = DenseOffset(ToInt3(index), pair.size);
    const Descriptor fixed = pair.fixed[offset];
    const Descriptor warped = pair.warped[offset];
    if (fixed.Valid() * warped.Valid() != 0) {
      result.Merge({1, static_cast<double>(Dot(fixed, warped)), pair.Chance(ToInt3(index), offset),
                    0.5 * (Dot(fixed, fixed) + Dot(warped, warped))});
    }
  }
};

struct MatchVoxel {
  DescribedPair pair;
  float* matches;

  CUDAFILTERS_HD void operator()(std::int64_t offset) const {
    const Descriptor fixed = pair.fixed[offset];
    const Descriptor warped = pair.warped[offset];
    matches[offset] =
        fixed.Valid() * warped.Valid() != 0 ? static_cast<float>(Dot(fixed, warped)) / Descriptor::kUnit : kNaN;
  }
};

/// Warps the target onto the probe's grid once for each pose. The copies are stacked along z, each with a slice of NaN
/// after it, so that one pass describes them all.
struct WarpStack {
  VolumeView target;
  const Placement* placements;
  Placement indexToFrame;
  const float* probe;
  Int3 size;  ///< Of the probe.
  float* stack;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 stacked = ToInt3(index);
    const Int3 voxel{stacked[0], stacked[1], stacked[2] % (size[2] + 1)};
    const Placement& placement = placements[stacked[2] / (size[2] + 1)];
    float value = kNaN;
    if (placement.active && voxel[2] < size[2]) {
      const Float3 point = indexToFrame(ToFloat3(voxel));
      // The probe's missing voxels are missing here too, so that both descriptors see the same neighbours.
      value = placement.Interpolate(target, point.x, point.y, point.z).value + 0 * probe[DenseOffset(voxel, size)];
    }
    stack[DenseOffset(stacked, size)] = value;
  }
};

/// A team sums one part of one pose's match and gradient. A voxel weighs less the nearer it lies to a face of the
/// probe, so that organs count for more than the body's wall.
struct CompareStack {
  static constexpr int kTeamSize = 128;
  static constexpr int kVoxelsPerPart = 256;
  /// The moments are those of the pull along each axis, by the voxel's index and by 1.
  enum Sum { kCount, kMatch, kChance, kEnergy, kMoments, kSums = kMoments + kAffineEntries };

  DescribedPair first;  ///< The probe, and the first copy of the stack.
  const Placement* placements;
  int parts;
  double* sums;

  template <class Team>
  CUDAFILTERS_HOT_TEAM void operator()(const Team& team, std::int64_t task) const {
    if (!placements[task / parts].active) {
      return;
    }
    const Int3& size = first.size;
    const std::int32_t voxels = size[0] * size[1] * size[2];
    const DescribedPair pair{first.fixed, first.warped + task / parts * (voxels + size[0] * size[1]), size};
    std::array<float, kSums> own{};
    const auto begin = static_cast<std::int32_t>(task % parts * kVoxelsPerPart);
    for (std::int32_t offset = begin + team.rank; offset < std::min(begin + kVoxelsPerPart, voxels);
         offset += team.size) {
      const Descriptor fixed = pair.fixed[offset];
      const Int3 voxel{offset % size[0], offset / size[0] % size[1], offset / (size[0] * size[1])};
      float weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const float out = static_cast<float>(2 * voxel[axis] + 1 - size[axis]) / static_cast<float>(size[axis]);
        weight *= 1 - out * out;
      }
      own[kEnergy] += weight * static_cast<float>(Dot(fixed, fixed));
      own[kCount] += static_cast<float>(pair.warped[offset].Valid());
      if (pair.warped[offset].Valid() == 0) {
        continue;
      }
      own[kMatch] += weight * static_cast<float>(Dot(fixed, pair.warped[offset]));
      own[kChance] += weight * pair.Chance(voxel, offset);
      const Channels<3> pull = ToChannels(weight * pair.Pull<true>(voxel, offset));
      for (int axis = 0; axis < 3; ++axis) {
        for (int by = 0; by < 4; ++by) {
          own[kMoments + 4 * axis + by] += pull[axis] * (by < 3 ? static_cast<float>(voxel[by % 3]) : 1);
        }
      }
    }
    own = team.Sums(own);
    for (int sum = 0; sum < kSums && team.rank == 0; ++sum) {
      sums[task * kSums + sum] = own[sum];
    }
  }
};

/// Turns the sums of a pose's parts into its match and its gradient.
struct SummarizeStack {
  static constexpr int kTeamSize = 128;

  const Placement* placements;
  Affine indexToFrame;
  const double* sums;
  int parts;
  double voxels;
  Match* matches;
  double* gradients;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    if (!placements[pose].active) {
      return;
    }
    const auto totals = TotalOf<CompareStack::kSums>(team, sums, parts, pose);
    if (team.rank != 0) {
      return;
    }
    Match match;
    match.cost = -totals[CompareStack::kMatch] / (Descriptor::kUnit * voxels);
    match.points = totals[CompareStack::kCount];
    match.prominence =
        (totals[CompareStack::kMatch] - totals[CompareStack::kChance]) / std::max(totals[CompareStack::kEnergy], 1.0);
    matches[pose] = match;

    AffineEntries entries;
    for (int entry = 0; entry < kAffineEntries; ++entry) {
      entries[entry] = totals[CompareStack::kMoments + entry];
    }
    // From a shift in the probe's voxels to one in the target's, and from the voxel's index to its point.
    const Affine byIndex = AffineOf(entries);
    const Mat3 back = (-1.0 / voxels) * Transposed(Inverse(placements[pose].Linear() * indexToFrame.linear));
    entries = EntriesOf(
        {back * (byIndex.linear * Transposed(indexToFrame.linear) + Outer(byIndex.offset, indexToFrame.offset)),
         back * byIndex.offset});
    for (int entry = 0; entry < kAffineEntries; ++entry) {
      gradients[pose * kAffineEntries + entry] = entries[entry];
    }
  }
};

/// The cost of one block under one displacement.
struct CostBlock {
  DescribedPair pair;
  Int3 blocks;
  float neutral;
  float weight;
  float* costs;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 shift = Displacements::At(static_cast<int>(index[0]));
    const auto number = static_cast<std::int32_t>(index[1]);
    const Int3 block{number % blocks[0], number / blocks[0], static_cast<std::int32_t>(index[2])};
    Int3 begin;
    Int3 end;
    int voxels = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int32_t first = block[axis] * pair.size[axis] / blocks[axis];
      const std::int32_t next = (block[axis] + 1) * pair.size[axis] / blocks[axis];
      voxels *= next - first;
      begin[axis] = std::max(first, -shift[axis]);
      end[axis] = std::min(next, pair.size[axis] - shift[axis]);
    }
    const std::int32_t jump = DenseOffset(shift, pair.size);
    DotSum sum;
    for (std::int32_t z = begin[2]; z < end[2]; ++z) {
      for (std::int32_t y = begin[1]; y < end[1]; ++y) {
        const std::int32_t row = DenseOffset({0, y, z}, pair.size);
        for (std::int32_t at = row + begin[0]; at < row + end[0]; ++at) {
          sum.Add(pair.fixed[at], pair.warped[at + jump]);
        }
      }
    }
    costs[std::int64_t{DenseOffset(block, blocks)} * Displacements::kCount + index[0]] +=
        weight * (neutral * static_cast<float>(sum.Count()) - static_cast<float>(sum.Total()) / Descriptor::kUnit) /
        static_cast<float>(voxels);
  }
};

}  // namespace cudafilters
