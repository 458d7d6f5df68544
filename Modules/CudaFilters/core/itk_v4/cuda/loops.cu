#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/force_loops.h"
#include "core/itk_v4/interpolator_loops.h"
#include "core/itk_v4/mattes.h"
#include "core/itk_v4/middle_loops.h"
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
template Lengths ReduceVoxels(const Cuda&, const Index3&, const MixVectors&);
template Lengths ReduceVoxels(const Cuda&, const Index3&, const FindResiduals&);
template void ForEachVoxel(const Cuda&, const Index3&, const SmoothVectors&);
template void ForEachVoxel(const Cuda&, const Index3&, const ComposeVectors&);
template void ForEachVoxel(const Cuda&, const Index3&, const RegridVectors&);
template void ForEachVoxel(const Cuda&, const Index3&, const ImproveInverse&);

template void ForEachVoxel(const Cuda&, const Index3&, const WarpToMiddle<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpToMiddle<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpMaskToMiddle&);
template GateMiddle<float>::Result ReduceVoxels(const Cuda&, const Index3&, const GateMiddle<float>&);
template GateMiddle<double>::Result ReduceVoxels(const Cuda&, const Index3&, const GateMiddle<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreGridForces<SmoothedGradient>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreGridForces<CentralGradient<float>>&);
template void ForEachVoxel(const Cuda&, const Index3&, const StoreGridForces<CentralGradient<double>>&);

template void ForEachVoxel(const Cuda&, const Index3&, const SampleLikeItk&);

template void ForEach(const Cuda&, std::int64_t, const DifferentiateLine&);
template void ForEach(const Cuda&, std::int64_t, const DivideBySpacing&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<SmoothedGradient>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<float>>&);
template void ForEach(const Cuda&, std::int64_t, const StoreForces<CentralGradient<double>>&);
template SumForces::Result ReduceVoxels(const Cuda&, const Index3&, const SumForces&);
template void ForEach(const Cuda&, std::int64_t, const SpreadForces&);

}  // namespace cudafilters
