#pragma once

#include "core/base/quasi_random.h"
#include "core/image/interpolation.h"
#include "core/image/masked_image.h"

namespace cudafilters {

struct MaskedPixels {
  Pixels image;
  Pixels mask{};  ///< Its data is null where there is no mask.
  Index3 maskSize{};
  Affine toMaskIndex{};

  CUDAFILTERS_HD bool InMask(const Index3& voxel) const {
    if (mask.data == nullptr) {
      return true;
    }
    const Vec3 index = toMaskIndex(ToVec3(voxel));
    return IsInside(index, maskSize) && std::abs(mask.Load(NearestVoxel(index, maskSize))) > 0;
  }

  /// Not finite if the voxel is not usable.
  CUDAFILTERS_HD double Load(const Index3& voxel) const { return InMask(voxel) ? image.Load(voxel) : kNaN; }
};

struct MeasureVoxel {
  using Result = VoxelStatistics;
  MaskedPixels pixels;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    if (!pixels.InMask(voxel)) {
      return;
    }
    if (const double value = pixels.image.Load(voxel); std::isfinite(value)) {
      result.Merge({1, 1, value, value, voxel, voxel});
    } else {
      ++result.inMask;
    }
  }
};

struct DrawVoxel {
  MaskedPixels pixels;
  Index3 first;
  Index3 last;
  double* values;

  CUDAFILTERS_HD double Value(std::int64_t draw) const {
    const Vec3 point = HashedPoint(draw);
    Index3 voxel = first;
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] += static_cast<std::int64_t>(point[axis] * static_cast<double>(last[axis] - first[axis] + 1));
    }
    return pixels.Load(voxel);
  }
  CUDAFILTERS_HD void operator()(std::int64_t draw) const { values[draw] = Value(draw); }
};

/// Counts the draws that lie where a CT has its peaks, in Hounsfield units. A voxel of `kShape` stands for a draw.
struct CountCtPeaks {
  static constexpr Index3 kShape{32, 128, 1};

  /// Each peak is counted below zero and as far above it.
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      tissue += other.tissue;
      for (int side = 0; side < 2; ++side) {
        air[side] += other.air[side];
        padding[side] += other.padding[side];
      }
    }

    int tissue = 0;
    std::array<int, 2> air{};
    std::array<int, 2> padding{};
  };

  CUDAFILTERS_HD void operator()(const Index3& cell, Result& counts) const {
    constexpr std::int64_t kWidth = kShape[0];
    const double value = draws.Value(cell[1] * kWidth + cell[0]);
    if (const double magnitude = std::abs(value); magnitude <= 200) {
      ++counts.tissue;
    } else if (magnitude >= 850 && magnitude <= 1150) {
      ++counts.air[value > 0 ? 1 : 0];
    } else if (magnitude >= 2000 && magnitude <= 32768) {
      ++counts.padding[value > 0 ? 1 : 0];
    }
  }

  DrawVoxel draws;
};

struct MapVoxel {
  MaskedPixels pixels;
  double low;
  double knotsPerUnit;
  const float* knots;
  int intervals;
  float* output;
  Index3 strides;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const double value = pixels.Load(voxel);
    const LinearTaps<double, int> taps((value - low) * knotsPerUnit, intervals + 1);
    const float mapped =
        knots[taps.lower] + (knots[taps.upper] - knots[taps.lower]) * static_cast<float>(taps.fraction);
    output[Offset(voxel, strides)] = std::isfinite(value) ? mapped : kNaN;
  }
};

}  // namespace cudafilters
