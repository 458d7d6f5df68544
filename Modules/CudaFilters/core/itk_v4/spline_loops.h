#pragma once

#include "core/itk_v4/lookup.h"

namespace cudafilters::metrics {

/// The coefficients that a B-spline step blends at a point. Taps beyond an axis's count have weight 0.
struct SplineSupport {
  /// False outside the spline's domain.
  CUDAFILTERS_HD bool Find(const resampling::Step& step, const Vec3& point) {
    const Vec3 index = step.grid.IndexOf(point) - step.grid.start;
    taps[2].SetSingle(0);
    for (int axis = 0; axis < step.field.components; ++axis) {
      if (!step.SetTaps(taps[axis], index[axis], step.grid.size[axis], DenseStrides(step.grid.size)[axis])) {
        return false;
      }
    }
    return true;
  }

  CUDAFILTERS_HD std::int64_t First() const { return taps[0].offsets[0] + taps[1].offsets[0] + taps[2].offsets[0]; }

  std::array<resampling::Taps<double, 4>, 3> taps{};
};

/// Spreads forces over a B-spline's coefficients, in fixed point so that the order of the additions does not matter.
/// A task is one layer of taps along z for a run of points, which it sums for as long as they share their support.
struct SpreadForces {
  static constexpr std::int64_t kRun = 64;

  CUDAFILTERS_HD int Layers() const { return forces.components == 3 ? spline.order + 1 : 1; }
  std::int64_t Tasks() const { return DivideUp(points.count, kRun) * Layers(); }

  CUDAFILTERS_HD void operator()(std::int64_t task) const {
    const int layer = static_cast<int>(task % Layers());
    const std::int64_t begin = task / Layers() * kRun;
    const std::int64_t end = std::min(begin + kRun, points.count);
    SplineSupport support;
    SplineSupport open;
    bool isOpen = false;
    std::array<Vec3, 16> partial{};
    Index3 cell = IndexAt(begin, points.shape);
    for (std::int64_t i = begin; i <= end; ++i, ++cell[0]) {
      cell = cell[0] == points.shape[0] ? IndexAt(i, points.shape) : cell;
      const Vec3 force = i < end ? forces.Load(i) : Vec3{};
      if (i < end && (Dot(force, force) == 0 || !support.Find(spline, points.Mapped(cell)))) {
        continue;
      }
      if (isOpen && (i == end || support.First() != open.First())) {
        Flush(open, layer, partial);
        isOpen = false;
      }
      if (!isOpen) {
        open = support;
        isOpen = true;
      }
      const Vec3 share = support.taps[2].weights[layer] * force;
#if defined(__CUDA_ARCH__)
#pragma unroll
#endif
      for (int tap = 0; tap < 16; ++tap) {
        partial[tap] = partial[tap] + (support.taps[1].weights[tap / 4] * support.taps[0].weights[tap % 4]) * share;
      }
    }
  }

  CUDAFILTERS_HD void Flush(const SplineSupport& support, int layer, std::array<Vec3, 16>& partial) const {
#if defined(__CUDA_ARCH__)
#pragma unroll
#endif
    for (int tap = 0; tap < 16; ++tap) {
      const std::int64_t at =
          support.taps[2].offsets[layer] + support.taps[1].offsets[tap / 4] + support.taps[0].offsets[tap % 4];
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto term = static_cast<std::int64_t>(partial[tap][axis] * scale); term != 0) {
          AddAtomically(sums + axis * Product(spline.grid.size) + at, term);
        }
      }
      partial[tap] = {};
    }
  }

  Points points;  ///< Without transforms.
  Vectors forces;
  resampling::Step spline;
  double scale;
  std::int64_t* sums;  ///< All x components first.
};

}  // namespace cudafilters::metrics
