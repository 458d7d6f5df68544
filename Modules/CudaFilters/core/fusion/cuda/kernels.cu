#include "core/fusion/settling_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const fusion::DrawPair&);
template void ForEach(const Cuda&, std::int64_t, const fusion::FindAgreement&);
template void ForEach(const Cuda&, std::int64_t, const fusion::SpreadAlong&);
template void ForEach(const Cuda&, std::int64_t, const fusion::Portray&);
template void ForEachTeam(const Cuda&, std::int64_t, const fusion::MatchPatches&);
template void ForEachTeam(const Cuda&, std::int64_t, const fusion::WeighMatches&);
template VoxelStatistics ReduceVoxels(const Cuda&, const Index3&, const fusion::BoundLabels&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::PackGrey&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::PackChoices&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::MarkOpenNode&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::DrawEdges&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::TakeCensus&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::Vote&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::Reconsider&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::StoreOpinion&);

}  // namespace cudafilters
