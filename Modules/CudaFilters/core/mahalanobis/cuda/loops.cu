#include "core/mahalanobis/pair_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {
namespace mahalanobis {
namespace {

template <class Op>
struct ByWarp {
  __device__ void operator()(std::int64_t thread) const {
    op(WarpTeam{static_cast<int>(thread % kWarpSize)}, thread / kWarpSize);
  }

  Op op;
};

}  // namespace

template <class Op>
void ForEachColumn(const Cuda& cuda, std::int64_t count, const Op& op) {
  ForEach(cuda, count * kWarpSize, ByWarp<Op>{op});
}

template void ForEachColumn(const Cuda&, std::int64_t, const FillBlock&);

}  // namespace mahalanobis

using namespace mahalanobis;

template SumFewProducts<4>::Result ReduceVoxels(const Cuda&, const Index3&, const SumFewProducts<4>&);
template SumFewProducts<8>::Result ReduceVoxels(const Cuda&, const Index3&, const SumFewProducts<8>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreFewDistances<4>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreFewDistances<8>&);
template void ForEach(const Cuda&, std::int64_t, const StoreFewWhitened<4>&);
template void ForEach(const Cuda&, std::int64_t, const StoreFewWhitened<8>&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<0>&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<4>&);
template void ForEach(const Cuda&, std::int64_t, const SearchPart<8>&);
template void ForEach(const Cuda&, std::int64_t, const MergeParts&);
template void ForEach(const Cuda&, std::int64_t, const CopyDiagonal&);

}  // namespace cudafilters
