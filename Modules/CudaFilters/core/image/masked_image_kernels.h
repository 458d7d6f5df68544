#pragma once

#include "core/base/quasi_random.h"
#include "core/image/interpolation.h"
#include "core/image/masked_image.h"

namespace cudafilters {

/// The lines of an image along x, then those along y and along z, in one list.
CUDAFILTERS_HD std::int64_t LineOf(const Index3& voxel, const Index3& size, int axis) {
  const std::int64_t alongX = size[1] * size[2];
  return axis == 0   ? voxel[2] * size[1] + voxel[1]
         : axis == 1 ? alongX + voxel[2] * size[0] + voxel[0]
                     : alongX + size[2] * size[0] + voxel[1] * size[0] + voxel[0];
}

struct MaskedPixels {
  Pixels image;
  Pixels mask{};  ///< Its data is null where there is no mask.
  Index3 maskSize{};
  Affine toMaskIndex{};
  Blank blank{};
  Index3 size{};
  const LineSpan* spans = nullptr;  ///< If any of the blank is missing.

  CUDAFILTERS_HD bool InMask(const Index3& voxel) const {
    for (int axis = 0; axis < 3 && spans != nullptr; ++axis) {
      if (const LineSpan span = spans[LineOf(voxel, size, axis)];
          (voxel[axis] < span.first || voxel[axis] > span.last) && blank.IsMissingAt(ToVec3(voxel))) {
        return false;
      }
    }
    if (mask.data == nullptr) {
      return true;
    }
    const Vec3 index = toMaskIndex(ToVec3(voxel));
    return IsInside(index, maskSize) && IsInMask(mask.Load(NearestVoxel(index, maskSize)));
  }

  /// Not finite if the voxel is not usable.
  CUDAFILTERS_HD double Load(const Index3& voxel) const { return InMask(voxel) ? image.Load(voxel) : kNaN; }
};

/// How many voxels of one value a line has at an end. A single one is taken for chance.
CUDAFILTERS_HD std::int64_t BlankRun(const Pixels& image, Index3 voxel, int axis, int step, std::int64_t length,
                                     double value) {
  std::int64_t run = 0;
  for (; run < length && IsBlank(image.Load(voxel), value); ++run) {
    voxel[axis] += step;
  }
  return run > 1 ? run : 0;
}

/// Finds the part of each line along `axis` that lies between the blank runs at its ends.
struct SpanLine {
  Pixels image;
  Index3 size;
  int axis;
  double value;
  int rim;  ///< The voxels after a run that are left out too.
  LineSpan* spans;

  /// `across` is the voxel's index along the two other axes.
  CUDAFILTERS_HD void operator()(const Index3& across) const {
    Index3 voxel = axis == 0 ? Index3{0, across[0], across[1]} : axis == 1 ? Index3{across[0], 0, across[1]} : across;
    const std::int64_t length = size[axis];
    const std::int64_t before = BlankRun(image, voxel, axis, 1, length, value);
    voxel[axis] = length - 1;
    const std::int64_t after = BlankRun(image, voxel, axis, -1, length - before, value);
    spans[LineOf(voxel, size, axis)] = {static_cast<std::int32_t>(before > 0 ? before + rim : 0),
                                        static_cast<std::int32_t>(length - 1 - (after > 0 ? after + rim : 0))};
  }
};

/// Casts a lattice of rays inwards from each face, through the blank.
struct CastRay {
  MaskedPixels pixels;
  double value;
  Index3 depths;  ///< How far to look beyond the outline, along each axis.
  OutlinePoint* points;

  CUDAFILTERS_HD void operator()(std::int64_t ray) const {
    constexpr int kSide = OutlinePoint::kRaysAcross;
    const auto face = static_cast<int>(ray / (kSide * kSide));
    const int axis = face / 2;
    const int step = face % 2 == 0 ? 1 : -1;
    const Index3& size = pixels.size;
    Index3 voxel{};
    voxel[axis] = step > 0 ? 0 : size[axis] - 1;
    voxel[(axis + 1) % 3] = (2 * (ray % kSide) + 1) * size[(axis + 1) % 3] / (2 * kSide);
    voxel[(axis + 2) % 3] = (2 * (ray / kSide % kSide) + 1) * size[(axis + 2) % 3] / (2 * kSide);
    const std::int64_t run = BlankRun(pixels.image, voxel, axis, step, size[axis], value);
    OutlinePoint point{};
    if (run > 0 && run < size[axis]) {
      voxel[axis] += step * run;
      point = {ToFloat3(voxel), face, pixels.InMask(voxel), 0, {}};
      const std::int64_t count = std::min(depths[axis], size[axis] - run);
      for (std::int64_t depth = 0; depth < count; ++depth, voxel[axis] += step) {
        const double next = pixels.image.Load(voxel);
        point.mean += next / static_cast<double>(count);
        if (depth < 2) {
          point.steps[depth] = std::abs(next - value);
        }
      }
    }
    points[ray] = point;
  }
};

/// Reads the voxels nearest to some points, or NaN.
struct ReadPoint {
  MaskedPixels pixels;
  const Vec3* indices;
  double* values;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    values[i] = IsInside(indices[i], pixels.size) ? pixels.Load(NearestVoxel(indices[i], pixels.size)) : kNaN;
  }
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

struct CopyBlank {
  const float* stripped;
  double blank;
  float background;
  float* whole;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    whole[i] = IsBlank(stripped[i], blank) ? background : whole[i];
  }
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
