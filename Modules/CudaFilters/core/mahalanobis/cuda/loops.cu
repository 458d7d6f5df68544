#include "core/base/cuda/reduce.cuh"
#include "core/mahalanobis/pair_kernels.h"

namespace cudafilters {

using namespace mahalanobis;

template SumFewProducts<4>::Result ReduceVoxels(const Cuda&, const Index3&, const SumFewProducts<4>&);
template SumFewProducts<8>::Result ReduceVoxels(const Cuda&, const Index3&, const SumFewProducts<8>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreFewDistances<4>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreFewDistances<8>&);
template void ForEach(const Cuda&, std::int64_t, const StoreFewWhitened<4>&);
template void ForEach(const Cuda&, std::int64_t, const StoreFewWhitened<8>&);
template void ForEachTeam(const Cuda&, std::int64_t, const FillBlock&);
template void ForEachTeam(const Cuda&, std::int64_t, const StoreLengths&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<0>&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<4>&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<8>&);
template void ForEach(const Cuda&, std::int64_t, const MergeParts&);

}  // namespace cudafilters
