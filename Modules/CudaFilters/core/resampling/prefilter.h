#pragma once

#include "core/base/executor.h"
#include "core/resampling/taps.h"

// Turns pixels into the coefficients of the B-spline that passes through them, mirrored at the edges: along each axis,
// a forward and a backward recursion for each pole (Unser, Aldroubi and Eden, 1993).

namespace cudafilters::resampling {

struct Poles {
  explicit Poles(int order) : count(order / 2) {
    constexpr std::array<std::array<double, 2>, kMaxSplineOrder + 1> kByOrder{
        {{},
         {},
         {-0.17157287525380990},
         {-0.26794919243112271},
         {-0.36134122590022018, -0.013725429297339121},
         {-0.43057534709997379, -0.043096288203264654}}};
    values = kByOrder[order];
    for (int pole = 0; pole < count; ++pole) {
      gain *= (1 - values[pole]) * (1 - 1 / values[pole]);
      horizons[pole] = Reach(values[pole], 1e-10);  // ITK's tolerance, which shows in double results.
    }
  }

  /// The distance at which a pole's response has fallen to `tolerance`.
  static int Reach(double pole, double tolerance) {
    return static_cast<int>(std::ceil(std::log(tolerance) / std::log(std::abs(pole))));
  }

  int count;
  std::array<double, 2> values{};
  std::array<int, 2> horizons{};
  double gain = 1;
};

/// Filters `kLanes` lines that lie side by side, in place. They have `length` voxels, at least 2, `stride` apart.
template <int kLanes, class Real>
CUDAFILTERS_HD void FilterLines(Real* lines, std::int64_t length, std::int64_t stride, const Poles& poles) {
  for (int pole = 0; pole < poles.count; ++pole) {
    const auto z = static_cast<Real>(poles.values[pole]);
    const auto gain = static_cast<Real>(pole == 0 ? poles.gain : 1);
    // The forward recursion starts from the sum over the mirrored past, which repeats with a short line's period.
    const bool whole = poles.horizons[pole] >= length;
    std::array<Real, kLanes> state{};
    Real power = 1;
    for (std::int64_t i = 0; i < (whole ? 2 * (length - 1) : poles.horizons[pole]); ++i, power *= z) {
      const Real* voxels = lines + Mirrored(i, length) * stride;
      for (int lane = 0; lane < kLanes; ++lane) {
        state[lane] += power * voxels[lane];
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      lines[lane] = state[lane] *= whole ? gain / (1 - power) : gain;
    }
    Real* voxels = lines;
    for (std::int64_t i = 1; i < length; ++i) {
      voxels += stride;
      for (int lane = 0; lane < kLanes; ++lane) {
        voxels[lane] = state[lane] = gain * voxels[lane] + z * state[lane];
      }
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      voxels[lane] = state[lane] = z / (z * z - 1) * (state[lane] + z * voxels[lane - stride]);
    }
    for (std::int64_t i = 1; i < length; ++i) {
      voxels -= stride;
      for (int lane = 0; lane < kLanes; ++lane) {
        voxels[lane] = state[lane] = z * (state[lane] - voxels[lane]);
      }
    }
  }
}

/// Writes the dense coefficients of the first component of `input`. For float coefficients the input must be float and
/// the order at most 3, and CUDA takes as much memory again while it works.
template <class Real>
void Prefilter(const Host& host, const Pixels& input, const Index3& size, int order, Real* coefficients);
void Prefilter(const Cuda& cuda, const Pixels& input, const Index3& size, int order, float* coefficients);
void Prefilter(const Cuda& cuda, const Pixels& input, const Index3& size, int order, double* coefficients);

}  // namespace cudafilters::resampling
