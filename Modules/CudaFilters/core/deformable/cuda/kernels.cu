#include "core/convolution/cuda/fused_filter.cuh"
#include "core/deformable/contest.h"
#include "core/deformable/error_bound.h"
#include "core/deformable/flow_kernels.h"
#include "core/deformable/folds.h"
#include "core/deformable/landmarks.h"
#include "core/deformable/quality.h"
#include "core/deformable/search_kernels.h"
#include "core/deformable/second_look.h"
#include "core/deformable/shading.h"
#include "core/deformable/smoothing.h"
#include "core/deformable/spline_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<2>&, const ComposeStep&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const SmoothAndWarp&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const RelaxFolds&);
template void ForEachVoxel(const Cuda&, const Index3&, const MeasureVolumes&);
template void ForEachVoxel(const Cuda&, const Index3&, const MeasureSwelling&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddPiece&);
template void ForEachVoxel(const Cuda&, const Index3&, const PastePiece&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpByField&);
template void ForEachVoxel(const Cuda&, const Index3&, const ApplyBand&);
template void ForEachVoxel(const Cuda&, const Index3&, const MoveControl&);
template void ForEachVoxel(const Cuda&, const Index3&, const ChargeLength&);
template void ForEachTeam(const Cuda&, std::int64_t, const SolveLine&);
template void ForEachTeam(const Cuda&, std::int64_t, const ChooseDisplacement&);
template void ForEachVoxel(const Cuda&, const Index3&, const MeetHalfway&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<2>&, const SmoothField&);
template void ForEachVoxel(const Cuda&, const Index3&, const ComposeFields&);
template void ForEach(const Cuda&, std::int64_t, const SubtractVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const TakeOver&);
template void ForEachVoxel(const Cuda&, const Index3&, const KeepLargeDepartures&);
template void ForEachVoxel(const Cuda&, const Index3&, const BrightenVoxel&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const MeasureStrain&);
template void ForEach(const Cuda&, std::int64_t, const SampleDisplacement&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddGaussians&);
template void ForEachVoxel(const Cuda&, const Index3&, const MeasureErrorSigns&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddUpErrorSigns&);
template SumBounds::Result ReduceVoxels(const Cuda&, const Index3&, const SumBounds&);
template SumDisplacements::Result ReduceVoxels(const Cuda&, const Index3&, const SumDisplacements&);
template SumGap::Result ReduceVoxels(const Cuda&, const Index3&, const SumGap&);
template SumStrain::Result ReduceVoxels(const Cuda&, const Index3&, const SumStrain&);
template MarkFolds::Result ReduceVoxels(const Cuda&, const Index3&, const MarkFolds&);
template MeasureJacobians::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureJacobians&);
template MeasureTissue::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureTissue&);

}  // namespace cudafilters
