#pragma once

#include <filesystem>

#include "core/base/context.h"

namespace cudafilters::cli {

/// Compresses a file of measured voxels into one ordinary gzip stream, on all of the context's threads. The bytes do
/// not depend on their number.
void GzipInParallel(const std::filesystem::path& source, const std::filesystem::path& destination,
                    const Context& context);

}  // namespace cudafilters::cli
