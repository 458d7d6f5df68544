#pragma once

#include <filesystem>

namespace cudafilters::io {

/// Compresses a file into one ordinary gzip stream, on all threads. The bytes do
/// not depend on their number.
void GzipInParallel(const std::filesystem::path& source, const std::filesystem::path& destination);

}  // namespace cudafilters::io
