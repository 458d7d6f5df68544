#include "core/deformable/folds.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {

namespace {

// After the first round only a voxel that is warm, or beside one, can have changed. The host gains by skipping the
// rest.
struct MarkWarmFolds {
  using Result = MarkFolds::Result;

  MarkFolds mark;

  void operator()(const Index3& index, Result& result) const {
    const Int3 voxel = ToInt3(index);
    const Int3& size = mark.field.size;
    const std::int32_t offset = DenseOffset(voxel, size);
    const float* const heat = mark.before + offset;
    const auto beside = [&](int axis, std::int32_t stride) {
      return heat[voxel[axis] > 0 ? -stride : 0] + heat[voxel[axis] + 1 < size[axis] ? stride : 0];
    };
    if (*heat + beside(0, 1) + beside(1, size[0]) + beside(2, size[0] * size[1]) > 0) {
      mark(index, result);
    } else {
      mark.heat[offset] = 0;
    }
  }
};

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
    const MarkFolds mark{field.view(), spread.data(), heat.data()};
    const bool skips = round > 0 && executor.backend() == Backend::Host;
    if ((skips ? ReduceVoxels(executor.host(), size, MarkWarmFolds{mark}) : ReduceVoxels(executor, size, mark))
            .marked == 0) {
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
