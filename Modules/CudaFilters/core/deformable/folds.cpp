#include "core/deformable/folds.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {

namespace {

// Returns whether there was a fold.
bool UnfoldAtOnce(const Executor& executor, Field& field) {
  constexpr int kMostRounds = 200;
  const Index3 size = field.grid.size;
  Field relaxed(executor, field.grid);
  Buffer<float> heat(executor, Product(size));
  Buffer<float> spread(executor, Product(size));
  spread.Zero();
  for (int round = 0; round < kMostRounds; ++round) {
    executor.ThrowIfCancelled();
    if (ReduceVoxels(executor, size, MarkFolds{field.view(), spread.data(), heat.data()}).marked == 0) {
      return round > 0;
    }
    FilterFused(executor, size, BinomialKernels<1>({{0.5, 0.5, 0.5}}),
                RelaxFolds{field.view(), heat.data(), relaxed.mutableView(), spread.data()});
    std::swap(field, relaxed);
  }
  return true;
}

}  // namespace

void Unfold(const Executor& executor, Field& field, double mostVoxels) {
  constexpr int kMostSweeps = 4;
  const std::vector<Piece> pieces = CutIntoPieces(field.grid, mostVoxels);
  if (pieces.size() == 1) {
    UnfoldAtOnce(executor, field);
    return;
  }
  // A patch at a piece's face can fold a cell of its neighbour.
  bool changed = true;
  for (int sweep = 0; sweep < kMostSweeps && std::exchange(changed, false); ++sweep) {
    for (const auto& [grid, share] : pieces) {
      if (Field part = Regrid(executor, field, grid); UnfoldAtOnce(executor, part)) {
        ForEachVoxel(executor, grid.size, PastePiece{part.view(), share, field.mutableView()});
        changed = true;
      }
    }
  }
}

}  // namespace cudafilters
