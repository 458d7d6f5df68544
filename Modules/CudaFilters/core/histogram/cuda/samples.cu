#include "core/base/cuda/launch.cuh"
#include "core/histogram/samples_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const SampleRun&);

}  // namespace cudafilters
