#include "core/resampling/prefilter.h"

#include "core/base/host/flush_to_zero.h"
#include "core/base/host/parallel_for.h"

namespace cudafilters::resampling {
namespace {

constexpr int kLanes = 32;

// Up to `kLanes` neighbouring lines.
template <class Real>
struct Bundle {
  Real* first;
  int lanes;
  std::int64_t laneStride;
  std::int64_t length;
  std::int64_t stride;
};

// Gathers the lines side by side, so that the recursion vectorises and stays in the cache.
template <class Real>
CUDAFILTERS_SIMD void FilterBundle(const Bundle<Real> bundle, const Poles poles, Real* scratch) {
  const auto visit = [&](const auto& move) {
    for (std::int64_t i = 0; i < bundle.length; ++i) {
      for (int lane = 0; lane < bundle.lanes; ++lane) {
        move(scratch[i * kLanes + lane], bundle.first[i * bundle.stride + lane * bundle.laneStride]);
      }
    }
  };
  visit([](Real& gathered, Real voxel) { gathered = voxel; });
  FilterLines<kLanes>(scratch, bundle.length, kLanes, poles);
  visit([](Real gathered, Real& voxel) { voxel = gathered; });
}

template <class Real>
void FilterAxis(const Host& host, Real* coefficients, const Index3& size, int axis, const Poles& poles) {
  const std::int64_t length = size[axis];
  const std::int64_t stride = DenseStrides(size)[axis];
  // Lines are evenly spaced within a group: all of the rows, or those that cross one slice or the whole volume.
  const std::int64_t lines = stride == 1 ? Product(size) / length : stride;
  const std::int64_t laneStride = stride == 1 ? length : 1;
  const std::int64_t perGroup = DivideUp(lines, kLanes);
  const std::int64_t bundles = perGroup * (Product(size) / length / lines);
  const std::int64_t perTask = DivideUp(4096, length);
  ParallelFor(host, DivideUp(bundles, perTask), [&](std::int64_t task) {
    const FlushToZero flush;
    std::vector<Real> scratch(length * kLanes);
    for (std::int64_t bundle = task * perTask; bundle < std::min(bundles, (task + 1) * perTask); ++bundle) {
      const std::int64_t line = bundle % perGroup * kLanes;
      Real* const first = coefficients + bundle / perGroup * lines * length + line * laneStride;
      const auto lanes = static_cast<int>(std::min<std::int64_t>(kLanes, lines - line));
      FilterBundle<Real>({first, lanes, laneStride, length, stride}, poles, scratch.data());
    }
  });
}

}  // namespace

template <class Real>
void Prefilter(const Host& host, const Pixels& input, const Index3& size, int order, Real* coefficients) {
  const std::int64_t rows = size[1] * size[2];
  const std::int64_t perTask = DivideUp(1 << 16, size[0]);
  ParallelFor(host, DivideUp(rows, perTask), [&](std::int64_t task) {
    for (std::int64_t row = task * perTask; row < std::min(rows, (task + 1) * perTask); ++row) {
      VisitPixelType(input.type, [&](auto zero) {
        const auto* from =
            static_cast<const decltype(zero)*>(input.data) + Offset({0, row % size[1], row / size[1]}, input.strides);
        for (std::int64_t x = 0; x < size[0]; ++x) {
          coefficients[row * size[0] + x] = static_cast<Real>(from[x * input.strides[0]]);
        }
      });
    }
  });
  const Poles poles(order);
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] > 1 && poles.count > 0) {
      FilterAxis(host, coefficients, size, axis, poles);
    }
  }
}

template void Prefilter(const Host&, const Pixels&, const Index3&, int, float*);
template void Prefilter(const Host&, const Pixels&, const Index3&, int, double*);

}  // namespace cudafilters::resampling
