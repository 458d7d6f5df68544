#include "core/convolution/cuda/fused_filter.cuh"
#include "core/memory/cuda/reduce.cuh"
#include "core/similarity/self_similarity_kernels.h"

namespace cudafilters {

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const MeasurePatches&);
template void ForEachTeam(const Cuda&, std::int64_t, const DescribeRow&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddDescriptorForce&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpStack&);
template void ForEachVoxel(const Cuda&, const Index3&, const CostBlock&);
template void ForEach(const Cuda&, std::int64_t, const MatchVoxel&);
template void ForEachTeam(const Cuda&, std::int64_t, const CompareStack&);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeStack&);
template SumAgreement::Result ReduceVoxels(const Cuda&, const Index3&, const SumAgreement&);

}  // namespace cudafilters
