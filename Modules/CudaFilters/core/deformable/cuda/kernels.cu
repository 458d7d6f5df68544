#include "core/convolution/cuda/fused_filter.cuh"
#include "core/deformable/flow_kernels.h"
#include "core/deformable/folds.h"
#include "core/deformable/quality.h"
#include "core/deformable/spline_kernels.h"
#include "core/memory/cuda/reduce.cuh"

namespace cudafilters {

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const ComposeStep&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const SmoothAndWarp&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const RelaxFolds&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpByField&);
template void ForEachVoxel(const Cuda&, const Index3&, const ApplyBand&);
template void ForEachVoxel(const Cuda&, const Index3&, const MoveControl&);
template MarkFolds::Result ReduceVoxels(const Cuda&, const Index3&, const MarkFolds&);
template MeasureJacobians::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureJacobians&);
template MeasureTissue::Result ReduceVoxels(const Cuda&, const Index3&, const MeasureTissue&);

}  // namespace cudafilters
