#include "core/base/cuda/launch.cuh"
#include "core/registration/optimizer.h"

namespace cudafilters {

template void ForEachTeam(const Cuda&, std::int64_t, const AdvanceOptimizer&);

}  // namespace cudafilters
