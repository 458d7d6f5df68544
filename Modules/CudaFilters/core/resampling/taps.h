#pragma once

#include <algorithm>

#include "core/resampling/resample.h"

// The voxels and weights that a separable kernel uses along one axis.

namespace cudafilters::resampling {

template <class Real, int kMost>
struct Taps {
  int count;
  std::array<std::int64_t, kMost> offsets;  ///< In scalars, from the first voxel of the axis.
  std::array<Real, kMost> weights;

  CUDAFILTERS_HD void SetSingle(std::int64_t offset) {
    count = 1;
    offsets[0] = offset;
    weights[0] = 1;
  }
};

template <class T, class Real, int kMost>
CUDAFILTERS_HD Real WeightedSum(const T* data, const std::array<Taps<Real, kMost>, 3>& taps) {
  Real total = 0;
  for (int k = 0; k < taps[2].count; ++k) {
    Real slice = 0;
    for (int j = 0; j < taps[1].count; ++j) {
      const T* row = data + taps[2].offsets[k] + taps[1].offsets[j];
      Real sum = 0;
      for (int i = 0; i < taps[0].count; ++i) {
        sum += taps[0].weights[i] * static_cast<Real>(row[taps[0].offsets[i]]);
      }
      slice += taps[1].weights[j] * sum;
    }
    total += taps[2].weights[k] * slice;
  }
  return total;
}

/// Reflects about the first and the last voxel, without repeating them. `size` is at least 2.
template <class Int>
CUDAFILTERS_HD Int Mirrored(Int index, Int size) {
  while (index < 0 || index >= size) {
    index = index < 0 ? -index : 2 * (size - 1) - index;
  }
  return index;
}

/// What to add to a coordinate so that the knots of a B-spline lie at whole numbers.
CUDAFILTERS_HD double KnotShift(int order) {
  return order % 2 == 0 ? 0.5 : 0;
}

/// The B-spline at `fraction` of the way from knot `cell` to the next, by de Boor's recurrence.
template <class Real, int kMost>
CUDAFILTERS_HD void SetSplineTaps(Taps<Real, kMost>& taps, int order, std::int64_t cell, Real fraction,
                                  std::int64_t size, std::int64_t stride) {
  if (size == 1) {
    return taps.SetSingle(0);
  }
  taps.count = order + 1;
  taps.weights[0] = 1;
  int factorial = 1;
  for (int degree = 1; degree <= order; ++degree) {
    Real carried = 0;
    for (int tap = 0; tap < degree; ++tap) {
      const Real weight = taps.weights[tap];
      taps.weights[tap] = carried + (static_cast<Real>(tap + 1) - fraction) * weight;
      carried = (static_cast<Real>(degree - tap - 1) + fraction) * weight;
    }
    taps.weights[degree] = carried;
    factorial *= degree;
  }
  const Real scale = 1 / static_cast<Real>(factorial);
  for (int tap = 0; tap <= order; ++tap) {
    taps.weights[tap] *= scale;
    taps.offsets[tap] = Mirrored(cell - order / 2 + tap, size) * stride;
  }
}

/// `position` runs from -1 to 1 across the window, and is not 0.
CUDAFILTERS_HD double WindowAt(SincWindow window, double position) {
  if (window == SincWindow::Welch) {
    return 1 - position * position;
  }
  const double sine = std::sin(kPi / 2 * position);
  const double cosine = std::sqrt((1 - sine) * (1 + sine));
  const double cosineOfDouble = 1 - 2 * sine * sine;
  switch (window) {
    case SincWindow::Cosine:
      return cosine;
    case SincWindow::Hamming:
      return 0.54 + 0.46 * cosineOfDouble;
    case SincWindow::Lanczos:
      return 2 * sine * cosine / (kPi * position);
    default:
      return 0.34 + (0.5 + 0.16 * cosineOfDouble) * cosineOfDouble;
  }
}

/// A windowed sinc that repeats the edge. As in ITK, its weights are not made to sum to 1.
template <int kMost>
CUDAFILTERS_HD void SetSincTaps(Taps<double, kMost>& taps, SincWindow window, int radius, double coordinate,
                                std::int64_t size, std::int64_t stride) {
  const auto offsetOf = [&](std::int64_t voxel) { return std::clamp<std::int64_t>(voxel, 0, size - 1) * stride; };
  // Measured from the nearest voxel, the shift keeps its precision where the sine is small.
  const double nearest = std::floor(coordinate + 0.5);
  const double shift = coordinate - nearest;
  if (shift == 0) {
    return taps.SetSingle(offsetOf(static_cast<std::int64_t>(nearest)));
  }
  const double sine = std::sin(kPi * shift) / kPi;
  taps.count = 2 * radius;
  for (int tap = 0; tap < taps.count; ++tap) {
    const int step = tap - radius + (shift > 0 ? 1 : 0);
    const double distance = shift - step;
    taps.offsets[tap] = offsetOf(static_cast<std::int64_t>(nearest) + step);
    taps.weights[tap] = (step % 2 == 0 ? sine : -sine) / distance * WindowAt(window, distance / radius);
  }
}

}  // namespace cudafilters::resampling
