#include "core/base/cuda/launch.cuh"
#include "core/convolution/cuda/fused_filter.cuh"
#include "core/registration/local_batch.h"

namespace cudafilters {

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const ScoreWindows<1>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const ScoreWindows<3>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const GatherSlopes<1, StoreSlope>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const GatherSlopes<3, StoreSlope>&);
template void ForEachVoxel(const Cuda&, const Index3&, const PlaceVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpPoint&);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeCorrelations&);

}  // namespace cudafilters
