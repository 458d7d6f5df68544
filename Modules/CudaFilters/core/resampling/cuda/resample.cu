#include "core/base/cuda/launch.cuh"
#include "core/resampling/resample_voxel.h"

namespace cudafilters {

template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::uint8_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::int8_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::uint16_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::int16_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::uint32_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::int32_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::uint64_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<std::int64_t>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const ResampleVoxel<double>&);

}  // namespace cudafilters
