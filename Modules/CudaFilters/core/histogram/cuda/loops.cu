#include "core/base/cuda/launch.cuh"
#include "core/histogram/counting.h"
#include "core/histogram/samples_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {
namespace {

struct WidenExtremes {
  using Result = Extremes;
  VoxelTile tile;
  Pixels values;

  __device__ void operator()(const Index3& index, Extremes& extremes) const {
    if (const double value = values.Load(index); isfinite(value) && !tile.MaskedOut(index)) {
      extremes.Merge({value, value});
    }
  }
};

}  // namespace

Extremes FindExtremes(const Cuda& cuda, const VoxelTile& tile, int image) {
  return ReduceVoxels(cuda, tile.size, WidenExtremes{tile, tile.values[image]});
}

template void ForEach(const Cuda&, std::int64_t, const SampleRun&);

}  // namespace cudafilters
