#pragma once

#include <string>

namespace cudafilters {

/// The oldest NVIDIA driver that runs this build, as in "580 or later, for CUDA 13". Only a CUDA build defines it.
std::string LeastDriver();

}  // namespace cudafilters
