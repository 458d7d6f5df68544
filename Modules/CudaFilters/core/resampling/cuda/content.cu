#include "core/memory/cuda/reduce.cuh"
#include "core/resampling/content_kernels.h"

namespace cudafilters {

template resampling::CountEdges::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::CountEdges&);
template resampling::FindHoles::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::FindHoles&);
template void ForEachVoxel(const Cuda&, const Index3&, const resampling::PatchHole&);
template void ForEachVoxel(const Cuda&, const Index3&, const resampling::RestoreHole&);

}  // namespace cudafilters
