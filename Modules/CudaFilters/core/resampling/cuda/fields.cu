#include "core/memory/cuda/reduce.cuh"
#include "core/resampling/field_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const MovePoint&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreDisplacement&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreJacobian&);
template void ForEachVoxel(const Cuda&, const Index3&, const SampleChain&);
template void ForEachVoxel(const Cuda&, const Index3&, const RegridVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const FadeVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const InterleaveVoxel&);
template MeasureFaces::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureFaces&);
template InvertVoxel::Result ReduceVoxels(const Cuda&, const Index3&, const InvertVoxel&);

}  // namespace cudafilters
