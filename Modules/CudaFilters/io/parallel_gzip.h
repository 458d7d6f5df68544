#pragma once

#include "io/deflate.h"

namespace cudafilters::io {

/// Compresses `parts` into a file of one ordinary gzip stream, on all threads. Its bytes do not depend on their number.
void GzipInParallel(const std::string& destination, std::initializer_list<std::string_view> parts, const Codec& codec);

}  // namespace cudafilters::io
