#pragma once

#include <string>

// On a machine with a GPU, `auto` may have to take the host for a reason that its user can mend. Front ends say so.

namespace cudafilters {

/// The values of `CudaStatus::reason` that need no remark.
constexpr const char* kNoCudaBuild = "this build was made without the CUDA toolkit";
constexpr const char* kNoDriver = "no NVIDIA driver is installed";
constexpr const char* kNoGpu = "no NVIDIA GPU is visible";

/// Records that `auto` took the host because of `reason`, a clause.
void NoteFallback(const std::string& reason);

/// A sentence on the latest reason that has not been told yet, or nothing.
std::string TakeFallbackNotice();

}  // namespace cudafilters
