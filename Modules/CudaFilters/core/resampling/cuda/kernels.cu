#include "core/memory/cuda/reduce.cuh"
#include "core/resampling/content_kernels.h"
#include "core/resampling/cuda/samplers.cuh"
#include "core/resampling/field_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const MovePoint&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreDisplacement&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreJacobian&);
template void ForEachVoxel(const Cuda&, const Index3&, const SampleChain&);
template void ForEachVoxel(const Cuda&, const Index3&, const RegridVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const FadeVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const MarkFragileCorners&);
template void ForEachVoxel(const Cuda&, const Index3&, const RoundVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const InterleaveVoxel&);
template MeasureFaces::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureFaces&);
template InvertVoxel::Result ReduceVoxels(const Cuda&, const Index3&, const InvertVoxel&);

template resampling::CountEdges::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::CountEdges&);
template resampling::CountSolid::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::CountSolid&);
template resampling::FindHoles::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::FindHoles&);
template void ForEachVoxel(const Cuda&, const Index3&, const resampling::PatchHole&);
template void ForEachVoxel(const Cuda&, const Index3&, const resampling::RestoreHole&);

template resampling::MeasureReach::Result ReduceVoxels(const Cuda&, const Index3&, const resampling::MeasureReach&);

namespace resampling {

template void SampleAll(const Cuda&, const Job&, const NearestSampler&);
template void SampleAll(const Cuda&, const Job&, const LinearSampler&);
template void SampleAll(const Cuda&, const Job&, const SplineSampler<float>&);
template void SampleAll(const Cuda&, const Job&, const SplineSampler<double>&);
template void SampleAll(const Cuda&, const Job&, const SincSampler&);
template void SampleAll(const Cuda&, const Job&, const LabelSampler&);

}  // namespace resampling

}  // namespace cudafilters
