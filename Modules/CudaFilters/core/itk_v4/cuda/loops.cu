#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/force_loops.h"
#include "core/itk_v4/mattes.h"
#include "core/itk_v4/neighborhood_loops.h"
#include "core/itk_v4/spline_loops.h"
#include "core/itk_v4/value_loops.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

using namespace metrics;

template void ForEachVoxel(const Cuda&, const Index3&, const SampleExactly<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const SampleExactly<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const SampleByShortcut<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const SampleByShortcut<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StorePoints&);
template FindRange::Result ReduceVoxels(const Cuda&, const Index3&, const FindRange&);
template SumPairs::Result ReduceVoxels(const Cuda&, const Index3&, const SumPairs&);
template void ForEach(const Cuda&, std::int64_t, const FindRows&);
template void ForEachVoxel(const Cuda&, const Index3&, const SumColumns&);
template ScoreWindows::Result ReduceVoxels(const Cuda&, const Index3&, const ScoreWindows&);

template Lengths ReduceVoxels(const Cuda&, const Index3&, const MeasureShifts&);
template Lengths ReduceVoxels(const Cuda&, const Index3&, const FinishSmoothing&);
template Lengths ReduceVoxels(const Cuda&, const Index3&, const FindResiduals&);
template void ForEachVoxel(const Cuda&, const Index3&, const ScaleVectors&);
template void ForEachVoxel(const Cuda&, const Index3&, const ImproveInverse&);

template void ForEach(const Cuda&, std::int64_t, const DifferentiateLine&);
template void ForEach(const Cuda&, std::int64_t, const DivideBySpacing&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<SmoothedGradient>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<float>>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<double>>&);
template SumForces::Result ReduceVoxels(const Cuda&, const Index3&, const SumForces&);
template void ForEach(const Cuda&, std::int64_t, const SpreadForces&);

}  // namespace cudafilters
