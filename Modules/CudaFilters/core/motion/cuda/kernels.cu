#include "core/base/cuda/launch.cuh"
#include "core/memory/cuda/reduce.cuh"
#include "core/motion/fit_kernels.h"
#include "core/motion/fixed_mask_kernels.h"
#include "core/motion/voxel_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const motion::DrawVoxels&);
template void ForEach(const Cuda&, std::int64_t, const motion::DrawSample&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::StackVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::MarkUsable&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::ClassifyVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::PatchVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::DeliverVoxel&);
template void ForEachVoxel(const Cuda&, const Index3&, const motion::AverageVoxel&);
template void ForEachTeam(const Cuda&, std::int64_t, const motion::SumEquations&);
template void ForEachTeam(const Cuda&, std::int64_t, const motion::TakeStep&);
template motion::CountRim::Result ReduceVoxels(const Cuda&, const Index3&, const motion::CountRim&);
template motion::SumCurvatures::Result ReduceVoxels(const Cuda&, const Index3&, const motion::SumCurvatures&);

}  // namespace cudafilters
