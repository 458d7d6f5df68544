#include "core/deformable/folds.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {

void Unfold(const Executor& executor, Field& field) {
  constexpr int kMostRounds = 200;
  const Index3 size = field.grid.size;
  Field relaxed(executor, field.grid);
  Buffer<float> heat(executor, Product(size));
  Buffer<float> spread(executor, Product(size));
  spread.Zero();
  for (int round = 0; round < kMostRounds; ++round) {
    executor.ThrowIfCancelled();
    if (ReduceVoxels(executor, size, MarkFolds{field.view(), spread.data(), heat.data()}).marked == 0) {
      break;
    }
    FilterFused(executor, size, BinomialKernels<1>({{0.5, 0.5, 0.5}}),
                RelaxFolds{field.view(), heat.data(), relaxed.mutableView(), spread.data()});
    std::swap(field, relaxed);
  }
}

}  // namespace cudafilters
