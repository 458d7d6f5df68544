#include "core/memory/cuda/reduce.cuh"
#include "core/template/template_kernels.h"

namespace cudafilters {

template averaging::SurveyVoxel::Result ReduceVoxels(const Cuda&, const Index3&, const averaging::SurveyVoxel&);
template void ForEach(const Cuda&, std::int64_t, const averaging::AddScaled&);
template void ForEach(const Cuda&, std::int64_t, const averaging::DivideSums&);

}  // namespace cudafilters
