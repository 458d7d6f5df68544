#include "core/itk_v4/force_loops.h"
#include "core/itk_v4/spline_loops.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

using namespace metrics;

template void ForEach(const Cuda&, std::int64_t, const DifferentiateLine&);
template void ForEach(const Cuda&, std::int64_t, const DivideBySpacing&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<SmoothedGradient>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<float>>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<double>>&);
template SumForces::Result ReduceVoxels(const Cuda&, const Index3&, const SumForces&);
template void ForEach(const Cuda&, std::int64_t, const SpreadForces&);

}  // namespace cudafilters
