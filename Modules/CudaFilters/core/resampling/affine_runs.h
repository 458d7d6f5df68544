#pragma once

#include "core/base/executor.h"
#include "core/resampling/taps.h"

// The fast path, for float pixels under a linear transform. It steps through short runs of output voxels in fixed
// point, with 32 bits of fraction. A voxel that it cannot be sure of is left as a gap, a value that is not finite, for
// the general path to fill: one on the very rim of the input, next to a NaN, or to be extrapolated.

namespace cudafilters::resampling {

using Fixed3 = std::array<std::int64_t, 3>;
constexpr std::int64_t kFixedOne = std::int64_t{1} << 32;

CUDAFILTERS_HD Fixed3 ToFixed(const Vec3& index) {
  const auto convert = [](double value) { return static_cast<std::int64_t>(std::rint(value * kFixedOne)); };
  return {convert(index[0]), convert(index[1]), convert(index[2])};
}
CUDAFILTERS_HD std::int32_t CellOf(std::int64_t coordinate) {
  return static_cast<std::int32_t>(coordinate >> 32);
}
CUDAFILTERS_HD float FractionOf(std::int64_t coordinate) {
  return static_cast<float>(static_cast<std::uint32_t>(coordinate)) * (1.0F / kFixedOne);
}

struct AffineJob {
  static constexpr std::int64_t kMaxOffset = std::numeric_limits<std::int32_t>::max();
  static constexpr double kMaxIndex = 1 << 26;  ///< In magnitude, and likewise for the size of the input.

  static constexpr int kLongestRun = 16;

  /// In the input, of one of the output's stored voxels.
  CUDAFILTERS_HD Vec3 IndexOf(const Vec3& voxel) const {
    return toIndex({{voxel[0], voxel[1], voxel[2] + firstSlice}});
  }

  const float* input;  ///< The pixels for linear interpolation, and the coefficients for cubic.
  std::array<std::int32_t, 3> inputSize;
  std::array<std::int32_t, 3> inputStrides;  ///< The first is 1.
  float* output;
  Index3 size;
  Index3 strides;
  Affine toIndex;      ///< From the output's stored voxels to the input's, but for `firstSlice`.
  std::int64_t doubt;  ///< How far, in fixed point, an index may be from ITK's.
  float fill;
  bool extrapolate;
  bool cubic;
  int dimension;
  double firstSlice = 0;  ///< As in `Tile`.
};

class LinearAxis {
 public:
  static constexpr int kTaps = 2;

  CUDAFILTERS_HD explicit LinearAxis(float fraction) : fraction_(fraction) {}
  CUDAFILTERS_HD static std::int32_t OnGrid(std::int32_t voxel, std::int32_t size) {
    return std::min(std::max(voxel, 0), size - 1);
  }
  template <class At>
  CUDAFILTERS_HD float Blend(const At& at) const {
    const float lower = at(0);
    return lower + (at(1) - lower) * fraction_;
  }

 private:
  float fraction_;
};

class CubicAxis {
 public:
  static constexpr int kTaps = 4;
  static constexpr int kLeastSize = 3;  ///< So that one reflection is enough.

  CUDAFILTERS_HD explicit CubicAxis(float t) {
    const float s = 1 - t;
    weights_ = {s * s * (s * (1.0F / 6)), t * t * (0.5F * t - 1) + 2.0F / 3, s * s * (0.5F * s - 1) + 2.0F / 3,
                t * t * (t * (1.0F / 6))};
  }
  CUDAFILTERS_HD static std::int32_t OnGrid(std::int32_t voxel, std::int32_t size) {
    return size - 1 - std::abs(size - 1 - std::abs(voxel));
  }
  template <class At>
  CUDAFILTERS_HD float Blend(const At& at) const {
    return weights_[0] * at(0) + weights_[1] * at(1) + weights_[2] * at(2) + weights_[3] * at(3);
  }

 private:
  std::array<float, kTaps> weights_;
};

/// How far from a point the interpolator reads.
template <class Axis>
constexpr int kReach = Axis::kTaps / 2;

/// Fills runs of up to `kLength` voxels along one axis of the output. Its calls return whether they left a gap.
template <class Axis, int kDimension, int kLength>
struct AffineRuns {
  static_assert(kLength <= AffineJob::kLongestRun && kLength % 4 == 0);
  static constexpr int kBefore = kReach<Axis> - 1;

  AffineRuns(const AffineJob& affineJob, int axis)
      : job(affineJob), step(ToFixed(Column(job.toIndex.linear, axis))), stride(job.strides[axis]) {}

  CUDAFILTERS_HD bool operator()(const Vec3& first, float* output, int count) const {
    const Fixed3 index = ToFixed(job.IndexOf(first));
    if (count == kLength && IsInterior(index)) {
      return FillInside(index, output, [&](const Fixed3& at) { return FromBox(job.input, job.inputStrides, at); });
    }
    return FillAnywhere(index, output, count, [&](const Fixed3& at) { return NearEdge(at); });
  }

  /// Whether every tap of a whole run from `index` on is on the grid.
  CUDAFILTERS_HD bool IsInterior(const Fixed3& index) const {
    const Fixed3 last = Advanced(index, kLength - 1);
    bool interior = true;
    for (int axis = 0; axis < kDimension; ++axis) {
      const auto cells = static_cast<std::uint32_t>(job.inputSize[axis] - (Axis::kTaps - 1));
      interior &= static_cast<std::uint32_t>(CellOf(index[axis]) - kBefore) < cells;
      interior &= static_cast<std::uint32_t>(CellOf(last[axis]) - kBefore) < cells;
    }
    return interior;
  }

  /// Fills a whole run that is known to be inside the input.
  template <class Interpolate>
  CUDAFILTERS_HD bool FillInside(Fixed3 index, float* output, const Interpolate& interpolate) const {
    // A few at a time, so that their loads overlap.
    std::array<float, 8 / Axis::kTaps> values;
    float sum = 0;
    for (int done = 0; done < kLength; done += static_cast<int>(values.size())) {
      for (float& value : values) {
        value = interpolate(index);
        index = Advanced(index, 1);
      }
      for (const float value : values) {
        sum += value;
        *output = value;
        output += stride;
      }
    }
    return IsGap(sum);
  }

  template <class Interpolate>
  CUDAFILTERS_HD bool FillAnywhere(Fixed3 index, float* output, int count, const Interpolate& interpolate) const {
    bool gaps = false;
    for (; count > 0; --count, output += stride, index = Advanced(index, 1)) {
      const std::int64_t depth = DepthOf(index);
      if (depth < -job.doubt && !job.extrapolate) {
        *output = job.fill;
      } else {
        const float value = depth > job.doubt ? interpolate(index) : kNaN;
        gaps |= IsGap(value);
        *output = value;
      }
    }
    return gaps;
  }

  /// Interpolates in a box of voxels that holds every tap.
  CUDAFILTERS_HD static float FromBox(const float* box, const std::array<std::int32_t, 3>& strides,
                                      const Fixed3& index) {
    std::int32_t first = 0;
    for (int axis = 0; axis < kDimension; ++axis) {
      first += (CellOf(index[axis]) - kBefore) * (axis == 0 ? 1 : strides[axis]);
    }
    return Blend(index, [&](int i, int j, int k) { return (box + (first + j * strides[1] + k * strides[2]))[i]; });
  }

  AffineJob job;
  Fixed3 step;
  std::int64_t stride;

 private:
  CUDAFILTERS_HD static bool IsGap(float value) { return !(std::abs(value) <= std::numeric_limits<float>::max()); }

  CUDAFILTERS_HD Fixed3 Advanced(const Fixed3& index, int steps) const {
    return {index[0] + steps * step[0], index[1] + steps * step[1], index[2] + steps * step[2]};
  }

  // The distance to the nearest rim, negative outside.
  CUDAFILTERS_HD std::int64_t DepthOf(const Fixed3& index) const {
    std::int64_t depth = kFixedOne;
    for (int axis = 0; axis < kDimension; ++axis) {
      const std::int64_t fromRim = index[axis] + kFixedOne / 2;
      depth = std::min(depth, std::min(fromRim, job.inputSize[axis] * kFixedOne - fromRim));
    }
    return depth;
  }

  CUDAFILTERS_HD float NearEdge(const Fixed3& index) const {
    const auto voxel = [&](int axis, int tap) {
      return axis < kDimension ? Axis::OnGrid(CellOf(index[axis]) - kBefore + tap, job.inputSize[axis]) : 0;
    };
    return Blend(index, [&](int i, int j, int k) {
      return job.input[voxel(2, k) * job.inputStrides[2] + voxel(1, j) * job.inputStrides[1] + voxel(0, i)];
    });
  }

  template <class Tap>
  CUDAFILTERS_HD static float Blend(const Fixed3& index, const Tap& tap) {
    const Axis xs(FractionOf(index[0]));
    const Axis ys(FractionOf(index[1]));
    const auto inSlice = [&](int k) {
      return ys.Blend([&](int j) { return xs.Blend([&](int i) { return tap(i, j, k); }); });
    };
    if constexpr (kDimension == 2) {
      return inSlice(0);
    } else {
      return Axis(FractionOf(index[2])).Blend(inSlice);
    }
  }
};

/// Fills the job's output, waits for that, and returns whether gaps are left.
bool SampleAffine(const Host& host, const AffineJob& job);
bool SampleAffine(const Cuda& cuda, const AffineJob& job);

}  // namespace cudafilters::resampling
