#pragma once

#include "core/base/quasi_random.h"
#include "core/image/interpolation.h"

// The passes that bring volumes into the alignment, and out of the resampling.

namespace cudafilters::motion {

/// Reads the same scattered voxels of every volume.
struct DrawVoxels {
  static constexpr std::int64_t kPerVolume = 2048;

  const Pixels* volumes;
  Index3 size;
  double* values;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const auto offset = static_cast<std::int64_t>(Hash(i % kPerVolume) % Product(size));
    values[i] = volumes[i / kPerVolume].Load(IndexAt(offset, size));
  }
};

/// Whether a `FixedMask`, if there is one, lets a voxel be seen.
CUDAFILTERS_HD bool IsShown(const std::uint8_t* mask, std::int64_t offset) {
  return mask == nullptr || mask[offset] != 0;
}

/// Takes a volume's usual intensities to about 0 to 1.
struct Window {
  double low;
  double scale;
  float reach;  ///< How far beyond that a value may lie before it is clamped.
};

/// Stacks the volumes along z, as floats, with NaN for what is hidden or not finite.
struct StackVoxel {
  const Pixels* volumes;
  const std::uint8_t* mask;
  const Window* windows;
  Index3 size;
  float* stack;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t volume = static_cast<std::int32_t>(voxel[2]) / static_cast<std::int32_t>(size[2]);
    const Window window = windows[volume];
    const Index3 own{voxel[0], voxel[1], voxel[2] - volume * size[2]};
    const double value = IsShown(mask, Offset(own, DenseStrides(size))) ? volumes[volume].Load(own) : kNaN;
    const auto mapped = static_cast<float>((value - window.low) * window.scale);
    stack[Offset(voxel, DenseStrides(size))] =
        std::isfinite(value) ? std::min(std::max(mapped, -window.reach), 1 + window.reach) : kNaN;
  }
};

/// 1 for a voxel that is shown and finite, and 0 for another.
struct MarkUsable {
  Pixels input;
  const std::uint8_t* mask;
  Index3 strides;
  float* marks;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    marks[Offset(voxel, strides)] = IsShown(mask, Offset(voxel, strides)) && std::isfinite(input.Load(voxel)) ? 1 : 0;
  }
};

/// Copies a volume, and puts the mean of the nearest finite voxels in place of each other one. Interpolation would
/// otherwise widen each hole by its reach.
struct PatchVoxel {
  static constexpr int kReach = 3;

  Pixels input;
  Index3 size;
  MutablePixels output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const double value = input.Load(voxel);
    output.Store(voxel, std::isfinite(value) ? value : MeanNearby(voxel));
  }

  CUDAFILTERS_HD double MeanNearby(const Index3& voxel) const {
    double sum = 0;
    int count = 0;
    for (std::int64_t distance = 1; distance <= kReach && count == 0; ++distance) {
      for (int way = 0; way < 27; ++way) {
        const Index3 step{way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
        Index3 other{};
        for (int axis = 0; axis < 3; ++axis) {
          other[axis] = std::min(std::max<std::int64_t>(voxel[axis] + distance * step[axis], 0), size[axis] - 1);
        }
        if (const double value = input.Load(other); std::isfinite(value)) {
          sum += value;
          ++count;
        }
      }
    }
    return count > 0 ? sum / count : 0;
  }
};

/// Converts a resampled voxel to the output's type, unless the nearest voxel of the input had been patched.
struct DeliverVoxel {
  Pixels resampled;
  Pixels input;
  Index3 inputSize;
  Affine toInput;
  double missing;
  MutablePixels output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    double value = resampled.Load(voxel);
    if (input.type >= PixelType::Float32) {
      const Vec3 index = toInput(ToVec3(voxel));
      if (IsInside(index, inputSize) && !std::isfinite(input.Load(NearestVoxel(index, inputSize)))) {
        value = missing;
      }
    }
    output.Store(voxel, value);
  }
};

struct AverageVoxel {
  Pixels first;
  std::int64_t bytesBetween;
  std::int64_t volumes;
  MutablePixels mean;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    double sum = 0;
    double count = 0;
    Pixels pixels = first;
    for (std::int64_t volume = 0; volume < volumes; ++volume) {
      pixels.data = static_cast<const char*>(first.data) + volume * bytesBetween;
      if (const double value = pixels.Load(voxel); std::isfinite(value)) {
        sum += value;
        count += 1;
      }
    }
    mean.Store(voxel, count > 0 ? sum / count : kNaN);
  }
};

}  // namespace cudafilters::motion
