#include "core/convolution/cuda/fused_filter.cuh"
#include "core/memory/cuda/reduce.cuh"
#include "core/similarity/cuda/pose_sums.cuh"
#include "core/similarity/force_kernels.h"
#include "core/similarity/local_correlation_kernels.h"
#include "core/similarity/moments.h"
#include "core/similarity/mutual_information.h"

namespace cudafilters {

int PartialSums(const Cuda& cuda, const Comparison& comparison) {
  // Enough blocks to fill the device, with 4 to 128 samples a thread: float sums of more would lose precision.
  const std::int64_t count = comparison.samples.count;
  return static_cast<int>(std::clamp(DivideUp(4 * cuda.multiprocessors, comparison.poses),
                                     DivideUp(count, 128 * detail::kSumThreads),
                                     DivideUp(count, 4 * detail::kSumThreads)));
}

template void SumTerms(const Cuda&, const Comparison&, const HistogramGradientTerms&, double*);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeHistogram&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddGlobalForce<HistogramSlope>&);

template void SumTerms(const Cuda&, const Comparison&, const MomentTerms&, double*);
template void SumTerms(const Cuda&, const Comparison&, const MomentGradientTerms&, double*);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeMoments&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddGlobalForce<MomentSlope>&);

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const ScoreWindows<1>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const ScoreWindows<3>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const GatherSlopes<1, StoreSlope>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const GatherSlopes<3, StoreSlope>&);
template void ForEachVoxel(const Cuda&, const Index3&, const PlaceVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpPoint&);
template void ForEachTeam(const Cuda&, std::int64_t, const SummarizeCorrelations&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const GatherSlopes<1, AddForce>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const GatherSlopes<3, AddForce>&);
template SumCorrelations::Result ReduceVoxels(const Cuda&, const Index3&, const SumCorrelations&);

}  // namespace cudafilters
