#pragma once

#include "core/base/launch.h"
#include "core/points/point_tree.h"

// `ForEach` and `ForEachTeam` for functors that work on lanes: the host's loops are compiled for its vector units.

namespace cudafilters::matching {

template <class Op>
CUDAFILTERS_SIMD void RunRange(std::int64_t begin, std::int64_t end, const Op op) {
  for (std::int64_t i = begin; i < end; ++i) {
    op(i);
  }
}

template <class Op>
void ForEachPoint(const Host& host, std::int64_t count, const Op& op, std::int64_t perTask = 256) {
  ParallelFor(host, DivideUp(count, perTask),
              [&](std::int64_t task) { RunRange(task * perTask, std::min(count, (task + 1) * perTask), op); });
}

template <class Op>
void ForEachPoint(const Cuda& cuda, std::int64_t count, const Op& op) {
  ForEach(cuda, count, op);
}

template <class Op>
void ForEachPoint(const Executor& executor, std::int64_t count, const Op& op) {
  executor.Dispatch([&](const auto& on) { ForEachPoint(on, count, op); });
}

template <class Op>
void ForEachPointTeam(const Executor& executor, std::int64_t count, const Op& op) {
  executor.Dispatch([&](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Host&>) {
      const auto alone = [op](std::int64_t i) { op(SoloTeam{}, i); };
      ForEachPoint(on, count, alone, 32);
    } else {
      ForEachTeam(on, count, op);
    }
  });
}

/// Fits every box of `poses` trees, from the leaves up. `nodes` is `trees.nodes`, and `on` a `Host` or an `Executor`.
template <class On>
void FitTrees(const On& on, const Tree& trees, Node* nodes, std::int64_t poses) {
  FitBoxes tier{trees, nodes, trees.shape.firstLeaf, trees.shape.leaves};
  do {
    tier.first /= kFan;
    ForEachPoint(on, poses * tier.Slots(), tier);
    tier.children = tier.Slots() / kFan;
  } while (tier.first > 0);
}

}  // namespace cudafilters::matching
