#include "core/base/cuda/launch.cuh"
#include "core/convolution/pyramid.h"

namespace cudafilters {

template void ForEachVoxel(const Cuda&, const Index3&, const CoarsenVoxel&);

}  // namespace cudafilters
