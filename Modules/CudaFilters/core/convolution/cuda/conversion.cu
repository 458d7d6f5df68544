#include "core/base/cuda/launch.cuh"
#include "core/convolution/conversion.h"

namespace cudafilters {

template void ForEachVoxel(const Cuda&, const Index3&, const convolution::LoadVoxel<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::LoadVoxel<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::StoreVoxel<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::StoreVoxel<double>&);

}  // namespace cudafilters
