#include "core/base/cuda/launch.cuh"
#include "core/convolution/cuda/fused_filter.cuh"
#include "core/deformable/flow_kernels.h"
#include "core/deformable/folds.h"
#include "core/deformable/spline_kernels.h"

namespace cudafilters {

template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const GatherSlopes<1, AddForce>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const GatherSlopes<3, AddForce>&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<3>&, const ComposeStep&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const SmoothAndWarp&);
template void FilterFused(const Cuda&, const Int3&, const HalfKernels<1>&, const RelaxFolds&);
template void ForEachVoxel(const Cuda&, const Index3&, const WarpByField&);
template void ForEachVoxel(const Cuda&, const Index3&, const AddGlobalForce&);
template void ForEachVoxel(const Cuda&, const Index3&, const ApplyBand&);
template void ForEachVoxel(const Cuda&, const Index3&, const MoveControl&);

}  // namespace cudafilters
