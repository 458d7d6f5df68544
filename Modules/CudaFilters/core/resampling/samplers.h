#pragma once

#include "core/base/executor.h"
#include "core/resampling/locator.h"

// The general path, for any pixel type, transform and interpolator. A sampler is called as `sampler(job, index, at)`
// for an index inside the input, and writes the output pixel at offset `at`.

namespace cudafilters::resampling {

struct Job {
  CUDAFILTERS_HD double Load(std::int64_t offset) const {
    return VisitPixelType(input.type, [&](auto zero) {
      return static_cast<double>(static_cast<const decltype(zero)*>(input.data)[offset]);
    });
  }

  CUDAFILTERS_HD void Store(std::int64_t at, double value) const {
    if (castLikeItk && output.type == PixelType::Float32) {
      constexpr double kLargest = std::numeric_limits<float>::max();
      value = value > kLargest ? kLargest : value < -kLargest ? -kLargest : value;
    }
    StoreFill(at, castLikeItk && output.type < PixelType::Float32 ? std::trunc(value) : value);
  }

  CUDAFILTERS_HD void StoreFill(std::int64_t at, double value) const {
    VisitPixelType(output.type,
                   [&](auto zero) { static_cast<decltype(zero)*>(output.data)[at] = ToPixel<decltype(zero)>(value); });
  }

  /// Whether the input has values that a double cannot hold.
  CUDAFILTERS_HD bool IsWide() const { return input.type == PixelType::Int64 || input.type == PixelType::UInt64; }
  CUDAFILTERS_HD std::uint64_t Bits(std::int64_t offset) const {
    return static_cast<const std::uint64_t*>(input.data)[offset];
  }

  CUDAFILTERS_HD void Copy(std::int64_t offset, std::int64_t at) const {
    if (IsWide() && output.type == input.type) {
      static_cast<std::uint64_t*>(output.data)[at] = Bits(offset);
    } else {
      Store(at, Load(offset));
    }
  }

  Locator locator;
  Pixels input;
  MutablePixels output;
  Index3 size{};                  ///< Of the output.
  const double* fills = nullptr;  ///< One for each component.
  bool extrapolate = false;
  bool castLikeItk = false;
  bool onlyGaps = false;  ///< Leaves alone every voxel of a float output that is already finite.
};

struct NearestSampler {
  CUDAFILTERS_HD void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    const std::int64_t offset = Offset(job.locator.target.Nearest(index), job.input.strides);
    for (int component = 0; component < job.input.components; ++component) {
      job.Copy(offset + component, at + component);
    }
  }
};

struct LinearSampler {
  CUDAFILTERS_HD void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    const Grid& grid = job.locator.target;
    for (int component = 0; component < job.input.components; ++component) {
      job.Store(at + component, VisitPixelType(job.input.type, [&](auto zero) -> double {
                  using T = decltype(zero);
                  return InterpolateLinear<std::conditional_t<std::is_same_v<T, float>, float, double>>(
                      static_cast<const T*>(job.input.data) + component, grid.size, job.input.strides,
                      index - grid.start);
                }));
    }
  }
};

/// For one component, whose coefficients are dense.
template <class Real>
struct SplineSampler {
  CUDAFILTERS_HD void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    const Grid& grid = job.locator.target;
    const Index3 strides = DenseStrides(grid.size);
    std::array<Taps<Real, kMaxSplineOrder + 1>, 3> taps;
    for (int axis = 0; axis < 3; ++axis) {
      // ITK picks the cell in float, which shows in double results. Float is too coarse for that on very long axes.
      const double shifted = index[axis] + KnotShift(order);
      const float rounded = static_cast<float>(index[axis]) + static_cast<float>(KnotShift(order));
      const double cell = std::floor(std::abs(shifted) < 65536 ? static_cast<double>(rounded) : shifted);
      SetSplineTaps(taps[axis], order, static_cast<std::int64_t>(cell - grid.start[axis]),
                    static_cast<Real>(shifted - cell), grid.size[axis], strides[axis]);
    }
    job.Store(at, WeightedSum(coefficients, taps));
  }

  const Real* coefficients;
  int order;
};

struct SincSampler {
  CUDAFILTERS_HD void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    const Grid& grid = job.locator.target;
    std::array<Taps<double, 2 * kMaxSincRadius>, 3> taps;
    for (int axis = 0; axis < 3; ++axis) {
      SetSincTaps(taps[axis], window, radius, index[axis] - grid.start[axis], grid.size[axis], job.input.strides[axis]);
    }
    for (int component = 0; component < job.input.components; ++component) {
      job.Store(at + component, VisitPixelType(job.input.type, [&](auto zero) {
                  return WeightedSum(static_cast<const decltype(zero)*>(job.input.data) + component, taps);
                }));
    }
  }

  SincWindow window;
  int radius;
};

struct LabelSampler {
  static constexpr int kCorners = 8;

  CUDAFILTERS_HD void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    const Grid& grid = job.locator.target;
    std::array<std::int64_t, kCorners> offsets{};
    Vec3 fractions;
    for (int axis = 0; axis < 3; ++axis) {
      // The fraction comes from the absolute index, since subtracting the start can round a near tie into a tie.
      const double lower = std::max(std::floor(index[axis]), grid.start[axis]);
      const double upper = std::min(lower + 1, grid.end[axis] - 1);
      fractions[axis] = std::max(index[axis] - lower, 0.0);
      for (int corner = 0; corner < kCorners; ++corner) {
        const double voxel = ((corner >> axis) % 2 == 0 ? lower : upper) - grid.start[axis];
        offsets[corner] += static_cast<std::int64_t>(voxel) * job.input.strides[axis];
      }
    }
    for (int component = 0; component < job.input.components; ++component) {
      std::array<Label, kCorners> labels;
      for (int corner = 0; corner < kCorners; ++corner) {
        const std::int64_t offset = offsets[corner] + component;
        labels[corner] = {job.Load(offset), job.IsWide() ? job.Bits(offset) : 0};
      }
      job.Copy(offsets[Winner(labels, fractions)] + component, at + component);
    }
  }

 private:
  struct Label {
    double value;
    std::uint64_t bits;  ///< Tells apart the 64-bit labels that round to one double.
  };

  CUDAFILTERS_HD static int Winner(const std::array<Label, kCorners>& labels, const Vec3& fractions) {
    int winner = 0;
    double most = 0;
    unsigned counted = 0;
    for (int corner = 0; corner < kCorners; ++corner) {
      if ((counted >> corner) % 2 != 0) {
        continue;
      }
      const Label& label = labels[corner];
      unsigned members = 0;
      for (int other = corner; other < kCorners; ++other) {
        members |= labels[other].value == label.value && labels[other].bits == label.bits ? 1U << other : 0;
      }
      counted |= members;
      const double weight = Weight(members, fractions);
      const Label& best = labels[winner];
      const bool lower = label.value < best.value || (label.value == best.value && label.bits < best.bits);
      if (weight > most || (weight == most && lower)) {
        winner = corner;
        most = weight;
      }
    }
    return winner;
  }

  // The linear interpolation of 1 at the corners in `members` and 0 at the others, rounded as in ITK.
  CUDAFILTERS_HD static double Weight(unsigned members, const Vec3& fractions) {
    const auto blend = [&](double a, double b, int axis) { return a + RoundedProduct(b - a, fractions[axis]); };
    const auto row = [&](int first) { return blend((members >> first) % 2, (members >> (first + 1)) % 2, 0); };
    return blend(blend(row(0), row(2), 1), blend(row(4), row(6), 1), 2);
  }
};

/// Fills every `step`th voxel of a row, from `voxel` up to x = `end`.
template <class Sampler>
CUDAFILTERS_HD void SampleRow(const Job& job, const Sampler& sampler, Index3 voxel, std::int64_t end, int step) {
  Locator::Row row;
  bool located = false;
  for (; voxel[0] < end; voxel[0] += step) {
    const std::int64_t at = Offset(voxel, job.output.strides);
    if (job.onlyGaps && std::isfinite(static_cast<const float*>(job.output.data)[at])) {
      continue;
    }
    if (!located) {
      row = job.locator.RowOf(voxel);
      located = true;
    }
    const Vec3 index = job.locator.IndexOf(row, voxel);
    if (job.locator.target.Contains(index)) {
      sampler(job, index, at);
    } else if (job.extrapolate && !HasNaN(index)) {
      NearestSampler{}(job, index, at);
    } else {
      for (int component = 0; component < job.output.components; ++component) {
        job.StoreFill(at + component, job.fills[component]);
      }
    }
  }
}

/// Fills the job's output. On CUDA it returns once the work is queued.
template <class Sampler>
void SampleAll(const Host& host, const Job& job, const Sampler& sampler);
template <class Sampler>
void SampleAll(const Cuda& cuda, const Job& job, const Sampler& sampler);

/// Fills the output of a job of one component with the texture unit, which the host imitates.
void SampleByTexture(const Host& host, const Job& job);
void SampleByTexture(const Cuda& cuda, const Job& job);

/// Bilinear interpolation of dense 2D float pixels of one or two components, at dense float indices. Returns false,
/// having done nothing, for any other job. It ignores the job's `fills`.
bool TrySamplePlane(const Cuda& cuda, const Job& job, const std::vector<double>& fills, bool byTexture);

}  // namespace cudafilters::resampling
