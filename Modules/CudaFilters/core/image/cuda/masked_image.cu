#include "core/image/masked_image_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

template VoxelStatistics ReduceVoxels(const Cuda&, const Index3&, const MeasureVoxel&);
template CountCtPeaks::Result ReduceVoxels(const Cuda&, const Index3&, const CountCtPeaks&);
template void ForEach(const Cuda&, std::int64_t, const DrawVoxel&);
template void ForEach(const Cuda&, std::int64_t, const CastRay&);
template void ForEach(const Cuda&, std::int64_t, const ReadPoint&);
template void ForEach(const Cuda&, std::int64_t, const CopyBlank&);
template void ForEachVoxel(const Cuda&, const Index3&, const SpanLine&);
template void ForEachVoxel(const Cuda&, const Index3&, const MapVoxel&);

}  // namespace cudafilters
