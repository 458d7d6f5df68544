#include "core/base/cuda/launch.cuh"
#include "core/fusion/fusion_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const fusion::DrawPair&);
template void ForEach(const Cuda&, std::int64_t, const fusion::FindAgreement&);
template void ForEach(const Cuda&, std::int64_t, const fusion::ShareWeights&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::PackGrey&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::PackChoices&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::MarkOpenNode&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::MatchPatch&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::WeighMatch&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::Vote&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::Reconsider&);
template void ForEachVoxel(const Cuda&, const Index3&, const fusion::StoreOpinion&);

}  // namespace cudafilters
