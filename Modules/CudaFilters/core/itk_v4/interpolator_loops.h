#pragma once

#include "core/itk_v4/interpolators.h"
#include "core/resampling/samplers.h"

namespace cudafilters::metrics {

/// erf(t) = P(1/2, t²), by the incomplete gamma function's series or its continued fraction. Both stop where ITK's do,
/// at a relative change of 3e-7, because that error decides between labels of nearly equal weight.
CUDAFILTERS_HD double ItkErf(double t, double logRootOfPi) {
  constexpr double kChange = 3e-7;
  const double x = t * t;
  if (x == 0) {
    return 0;
  }
  const double front = std::exp(-x + 0.5 * std::log(x) - logRootOfPi);
  if (x < 1.5) {
    double sum = 2;
    double term = 2;
    for (int n = 1; term >= kChange * sum; ++n) {
      term *= x / (n + 0.5);
      sum += term;
    }
    return std::copysign(sum * front, t);
  }
  double denominator = x + 1 - 0.5;
  double upper = 1e30;  // With `lower`, the two ratios of Lentz's method.
  double lower = 1 / denominator;
  double fraction = lower;
  for (int n = 1; n == 1 || std::abs(lower * upper - 1) >= kChange; ++n) {
    const double numerator = n * (0.5 - n);
    denominator += 2;
    lower = 1 / (resampling::RoundedProduct(numerator, lower) + denominator);
    upper = denominator + numerator / upper;
    fraction *= lower * upper;
  }
  return std::copysign(1 - resampling::RoundedProduct(front, fraction), t);
}

/// A sampler for `resampling::Job`.
struct ItkSampler {
  using Kind = ItkInterpolator::Kind;
  using Taps = resampling::Taps<double, 2 * static_cast<int>(ItkInterpolator::kLongestReach) + 2>;

  CUDAFILTERS_HD void operator()(const resampling::Job& job, const Vec3& index, std::int64_t at) const {
    const resampling::Grid& grid = job.locator.target;
    std::array<Taps, 3> taps;
    taps[2].SetSingle(0);
    double total = 1;
    for (int axis = 0; axis < dimension; ++axis) {
      const double coordinate = index[axis] - grid.start[axis];
      if (interpolator.kind == Kind::SincOverZeros) {
        SetSinc(taps[axis], coordinate, grid.size[axis], job.input.strides[axis]);
      } else {
        total *= SetGaussian(taps[axis], axis, coordinate, grid.size[axis], job.input.strides[axis]);
      }
    }
    const auto sample = [&](const auto* voxels) {
      return interpolator.kind == Kind::GaussianLabel ? HeaviestLabel(voxels, taps)
                                                      : resampling::WeightedSum(voxels, taps) / total;
    };
    job.Store(at, job.input.type == PixelType::Float32 ? sample(static_cast<const float*>(job.input.data))
                                                       : sample(static_cast<const double*>(job.input.data)));
  }

  CUDAFILTERS_HD void SetSinc(Taps& taps, double coordinate, std::int64_t size, std::int64_t stride) const {
    const std::int64_t margin = radius + 1;
    resampling::SetSincTaps(taps, window, radius, coordinate + static_cast<double>(margin), size + 2 * margin, 1);
    int kept = 0;
    for (int tap = 0; tap < taps.count; ++tap) {
      if (const std::int64_t voxel = taps.offsets[tap] - margin; voxel >= 0 && voxel < size) {
        taps.offsets[kept] = voxel * stride;
        taps.weights[kept++] = taps.weights[tap];
      }
    }
    taps.count = kept;
  }

  /// Returns the sum of the weights.
  CUDAFILTERS_HD double SetGaussian(Taps& taps, int axis, double coordinate, std::int64_t size,
                                    std::int64_t stride) const {
    const double reach = interpolator.sigma[axis] * interpolator.alpha / spacing[axis];
    const double perVoxel = 1 / (1.4142135623730951 * interpolator.sigma[axis] / spacing[axis]);
    const double first = std::max(0.0, std::floor(coordinate + 0.5 - reach));
    taps.count = static_cast<int>(std::min(static_cast<double>(size), std::ceil(coordinate + 0.5 + reach)) - first);
    double edge = resampling::RoundedProduct(-0.5 - coordinate + first, perVoxel);
    double below = ItkErf(edge, interpolator.logRootOfPi);
    double sum = 0;
    for (int tap = 0; tap < taps.count; ++tap) {
      edge += perVoxel;
      const double above = ItkErf(edge, interpolator.logRootOfPi);
      taps.offsets[tap] = (static_cast<std::int64_t>(first) + tap) * stride;
      taps.weights[tap] = above - below;
      sum += above - below;
      below = above;
    }
    return sum;
  }

  struct Tally {
    double label;
    double weight;
    int reachedAt;  ///< The last voxel that raised the weight.
  };

  /// A sweep weighs the lowest few labels from `lowest` on, and the next one starts at the first that had no room.
  template <class T>
  CUDAFILTERS_HD static double HeaviestLabel(const T* voxels, const std::array<Taps, 3>& taps) {
    constexpr int kRoom = 16;
    Tally best{0, 0, 0};
    for (double lowest = -HUGE_VAL; lowest < HUGE_VAL;) {
      std::array<Tally, kRoom> tallies;
      int count = 0;
      int slot = 0;
      int visited = 0;
      double ceiling = HUGE_VAL;
      const auto add = [&](double label, double weight) {
        ++visited;
        if (!(label >= lowest && label < ceiling)) {
          return;
        }
        if (slot >= count || tallies[slot].label != label) {
          int highest = 0;
          for (slot = 0; slot < count && tallies[slot].label != label; ++slot) {
            highest = tallies[slot].label > tallies[highest].label ? slot : highest;
          }
          if (slot == kRoom) {
            ceiling = std::max(label, tallies[highest].label);
            if (ceiling == label) {
              return;
            }
            tallies[slot = highest] = {label, 0, 0};
          } else if (slot == count) {
            tallies[count++] = {label, 0, 0};
          }
        }
        if (Tally& tally = tallies[slot]; tally.weight + weight > tally.weight) {
          tally = {label, tally.weight + weight, visited};
        }
      };
      for (int k = 0; k < taps[2].count; ++k) {
        for (int j = 0; j < taps[1].count; ++j) {
          const T* row = voxels + taps[2].offsets[k] + taps[1].offsets[j];
          for (int i = 0; i < taps[0].count; ++i) {
            add(row[taps[0].offsets[i]],
                resampling::RoundedProduct(taps[0].weights[i] * taps[1].weights[j], taps[2].weights[k]));
          }
        }
      }
      for (int i = 0; i < count; ++i) {
        const Tally& tally = tallies[i];
        if (tally.weight > best.weight || (tally.weight == best.weight && tally.reachedAt < best.reachedAt)) {
          best = tally;
        }
      }
      lowest = ceiling;
    }
    return best.label;
  }

  ItkInterpolator interpolator;
  int dimension;
  Vec3 spacing;
  SincWindow window;
  int radius;
};

struct SampleLikeItk {
  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    resampling::SampleRow(job, sampler, voxel, voxel[0] + 1, 1);
  }

  resampling::Job job;
  ItkSampler sampler;
};

}  // namespace cudafilters::metrics
