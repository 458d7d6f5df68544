#pragma once

namespace cudafilters {

/// Whether this process has paid for CUDA's start.
bool CudaHasStarted();

}  // namespace cudafilters
