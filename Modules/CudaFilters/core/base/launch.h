#pragma once

#include <algorithm>
#include <vector>

#include "core/base/executor.h"
#include "core/base/extent.h"
#include "core/base/host/parallel_for.h"

// Loops that run one shared functor on either back end. The CUDA forms are defined in cuda/launch.cuh and
// cuda/reduce.cuh, and a topic's .cu file instantiates them for its functors. On CUDA all but `ReduceVoxels` return
// once the work is queued.

namespace cudafilters {

/// `op(i)` for each i below `count`.
template <class Op>
void ForEach(const Cuda& cuda, std::int64_t count, const Op& op);

/// `op(index)` for each voxel.
template <class Op>
void ForEachVoxel(const Cuda& cuda, const Index3& size, const Op& op);

/// `op(index, result)` for each voxel, on partial `Op::Result`s that `Merge` joins in a fixed order.
template <class Op>
typename Op::Result ReduceVoxels(const Cuda& cuda, const Index3& size, const Op& op);

/// `op(team, i)` for each i below `count`, where a team is a single thread on the host. On CUDA it is a warp, or
/// `Op::kTeamSize` threads if there is such a constant.
template <class Op>
void ForEachTeam(const Cuda& cuda, std::int64_t count, const Op& op);

/// The host's team. Members divide a loop as `for (i = team.rank; i < n; i += team.size)`.
struct SoloTeam {
  static constexpr int size = 1;
  static constexpr int rank = 0;
  // These three are over the team, and given to every member.
  static double Sum(double value) { return value; }
  template <class T, std::size_t kCount>
  static std::array<T, kCount> Sums(const std::array<T, kCount>& values) {
    return values;
  }
  static float Least(float value) { return value; }
  /// Makes each member's writes visible to the others.
  static void Sync() {}
};

namespace detail {

inline std::int64_t RowsPerTask(const Index3& size) {
  return DivideUp(16384, std::max<std::int64_t>(size[0], 1));
}
inline std::int64_t RowTasks(const Index3& size) {
  return DivideUp(size[1] * size[2], RowsPerTask(size));
}

// The functor is copied so that the compiler knows that no store changes it.
template <class Op, class... Result>
CUDAFILTERS_SIMD void VisitRows(const Index3 size, std::int64_t task, const Op op, Result&... result) {
  const std::int64_t end = std::min((task + 1) * RowsPerTask(size), size[1] * size[2]);
  for (std::int64_t row = task * RowsPerTask(size); row < end; ++row) {
    for (std::int64_t x = 0; x < size[0]; ++x) {
      op(Index3{x, row % size[1], row / size[1]}, result...);
    }
  }
}

}  // namespace detail

template <class Op>
void ForEach(const Host& host, std::int64_t count, const Op& op) {
  constexpr std::int64_t kPerTask = 256;
  ParallelFor(host, DivideUp(count, kPerTask), [&](std::int64_t task) {
    for (std::int64_t i = task * kPerTask; i < std::min(count, (task + 1) * kPerTask); ++i) {
      op(i);
    }
  });
}

template <class Op>
void ForEachVoxel(const Host& host, const Index3& size, const Op& op) {
  ParallelFor(host, detail::RowTasks(size), [&](std::int64_t task) { detail::VisitRows(size, task, op); });
}

template <class Op>
typename Op::Result ReduceVoxels(const Host& host, const Index3& size, const Op& op) {
  std::vector<typename Op::Result> partials(detail::RowTasks(size));
  ParallelFor(host, detail::RowTasks(size), [&](std::int64_t task) {
    typename Op::Result partial;
    detail::VisitRows(size, task, op, partial);
    partials[task] = partial;
  });
  typename Op::Result total;
  for (const auto& partial : partials) {
    total.Merge(partial);
  }
  return total;
}

template <class Op>
void ForEachTeam(const Host& host, std::int64_t count, const Op& op) {
  ParallelFor(host, count, [&](std::int64_t i) { op(SoloTeam{}, i); });
}

template <class Op>
void ForEach(const Executor& executor, std::int64_t count, const Op& op) {
  executor.Dispatch([&](const auto& on) { ForEach(on, count, op); });
}

template <class Op>
void ForEachVoxel(const Executor& executor, const Index3& size, const Op& op) {
  executor.Dispatch([&](const auto& on) { ForEachVoxel(on, size, op); });
}

template <class Op>
typename Op::Result ReduceVoxels(const Executor& executor, const Index3& size, const Op& op) {
  return executor.Dispatch([&](const auto& on) { return ReduceVoxels(on, size, op); });
}

template <class Op>
void ForEachTeam(const Executor& executor, std::int64_t count, const Op& op) {
  executor.Dispatch([&](const auto& on) { ForEachTeam(on, count, op); });
}

}  // namespace cudafilters
