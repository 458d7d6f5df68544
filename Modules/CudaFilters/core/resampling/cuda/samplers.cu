#include "core/memory/cuda/reduce.cuh"
#include "core/resampling/cuda/samplers.cuh"

namespace cudafilters {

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
