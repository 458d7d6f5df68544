#include "core/base/cuda/launch.cuh"
#include "core/resampling/volumes.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const TameCubic&);

}  // namespace cudafilters
