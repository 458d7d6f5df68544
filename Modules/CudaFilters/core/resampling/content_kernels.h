#pragma once

#include <bitset>

#include "core/image/image_view.h"

// Looks at the values of an image that is to be resampled.

namespace cudafilters::resampling {

/// A set of labels, modulo 127.
struct LabelBits {
  CUDAFILTERS_HD void Add(double label) {
    const auto bit = static_cast<std::uint64_t>(std::min(std::abs(label + 1), 1.8e19)) % 127;
    words[bit / 64] |= std::uint64_t{1} << bit % 64;
  }
  CUDAFILTERS_HD void Merge(const LabelBits& other) { words = {words[0] | other.words[0], words[1] | other.words[1]}; }
  std::int64_t Count() const {
    return static_cast<std::int64_t>(std::bitset<64>(words[0]).count() + std::bitset<64>(words[1]).count());
  }

  std::array<std::uint64_t, 2> words{};
};

/// Counts how the values change from voxel to voxel, along x and y, in every `rowStep`th row.
struct CountEdges {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      others += other.others;
      holes += other.holes;
      edges += other.edges;
      slopes += other.slopes;
      jumps += other.jumps;
      seen.Merge(other.seen);
    }

    std::int64_t others = 0;  ///< Values that no label has.
    std::int64_t holes = 0;   ///< NaN.
    std::int64_t edges = 0;   ///< Pairs of neighbours that differ.
    std::int64_t slopes = 0;  ///< Those that go on as the pair before them went.
    std::int64_t jumps = 0;   ///< Those that differ by more than 1, beside three equal voxels.
    LabelBits seen;
  };

  CUDAFILTERS_HD double LabelAt(Index3 voxel, int axis, std::int64_t step) const {
    voxel[axis] += step;
    voxel[axis] = voxel[axis] < 0 ? 0 : voxel[axis] < size[axis] ? voxel[axis] : size[axis] - 1;
    return std::floor(pixels.Load(voxel) + 0.5);
  }

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& counts) const {
    const std::int64_t row = cell[1] * rowStep + rowStep / 2;
    const Index3 voxel{cell[0], row % size[1], row / size[1]};
    const double value = pixels.Load(voxel);
    const double label = std::floor(value + 0.5);
    // Labels that were stored with a scale come back nearly whole.
    if (!(std::abs(value - label) <= 0.02 && label >= -1 && label < 1.8e19)) {
      ++(std::isnan(value) ? counts.holes : counts.others);
      return;
    }
    counts.seen.Add(label);
    for (int axis = 0; axis < 2; ++axis) {
      if (const double next = LabelAt(voxel, axis, 1); next != label) {
        const double before = LabelAt(voxel, axis, -1);
        const bool flat = (before == label && LabelAt(voxel, axis, -2) == label) ||
                          (LabelAt(voxel, axis, 2) == next && LabelAt(voxel, axis, 3) == next);
        ++counts.edges;
        counts.slopes += (label - before) * (next - label) > 0 ? 1 : 0;
        counts.jumps += flat && std::abs(next - label) > 1 ? 1 : 0;
      }
    }
  }

  Pixels pixels;
  Index3 size;
  std::int64_t rowStep;
};

/// Counts the labelled voxels, and the *solid* ones, which have a like neighbour along two axes or more.
struct CountSolid {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      voxels += other.voxels;
      solidVoxels += other.solidVoxels;
      labels.Merge(other.labels);
      solidLabels.Merge(other.solidLabels);
    }

    std::int64_t voxels = 0;
    std::int64_t solidVoxels = 0;
    LabelBits labels;
    LabelBits solidLabels;
  };

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& counts) const {
    const double label = pixels.Load(voxel);
    if (label == 0 || !std::isfinite(label)) {
      return;
    }
    int axes = 0;
    for (int axis = 0; axis < 3 && axes < 2; ++axis) {
      const auto isLike = [&](std::int64_t step) {
        Index3 other = voxel;
        other[axis] += step;
        return other[axis] >= 0 && other[axis] < size[axis] && pixels.Load(other) == label;
      };
      axes += isLike(-1) || isLike(1) ? 1 : 0;
    }
    ++counts.voxels;
    counts.labels.Add(label);
    if (axes == 2) {
      ++counts.solidVoxels;
      counts.solidLabels.Add(label);
    }
  }

  Pixels pixels;
  Index3 size;
};

/// Whether any voxel is not finite.
struct FindHoles {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) { found |= other.found; }
    int found = 0;
  };

  template <class T>
  CUDAFILTERS_HD bool IsHole(const Index3& voxel) const {
    return !std::isfinite(static_cast<const T*>(pixels.data)[Offset(voxel, pixels.strides)]);
  }

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    result.found |= (pixels.type == PixelType::Float32 ? IsHole<float>(voxel) : IsHole<double>(voxel)) ? 1 : 0;
  }

  Pixels pixels;  ///< Of float or double.
};

/// Copies an image, with the mean of the nearest finite voxels along the axes in place of one that is not finite.
struct PatchHole {
  CUDAFILTERS_HD double Estimate(const Index3& voxel) const {
    constexpr int kReach = 8;  // From farther off, a spline carries next to nothing to where it gives a value.
    for (int distance = 1; distance <= kReach; ++distance) {
      double sum = 0;
      int count = 0;
      for (int side = 0; side < 6; ++side) {
        Index3 other = voxel;
        const std::int64_t at = other[side / 2] += side % 2 == 0 ? distance : -distance;
        if (const double value = at >= 0 && at < size[side / 2] ? input.Load(other) : kNaN; std::isfinite(value)) {
          sum += value;
          ++count;
        }
      }
      if (count > 0) {
        return sum / count;
      }
    }
    return 0;
  }

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const double value = input.Load(voxel);
    patched.Store(voxel, std::isfinite(value) ? value : Estimate(voxel));
  }

  Pixels input;
  Index3 size;
  MutablePixels patched;
};

/// Makes a coefficient NaN where its voxel is not finite.
struct RestoreHole {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    if (!std::isfinite(input.Load(voxel))) {
      coefficients.Store(voxel, kNaN);
    }
  }

  Pixels input;
  MutablePixels coefficients;
};

}  // namespace cudafilters::resampling
