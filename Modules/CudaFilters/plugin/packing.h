#pragma once

#include <string>
#include <string_view>
#include <vector>

// Compression on all threads. It uses zlib, since the plug-in can count on no library that the program's ITK lacks.

namespace cudafilters::plugin {

/// A zlib stream for each `chunkBytes` of a field. The last chunk is filled up with zeros.
std::vector<std::string> PackChunks(std::string_view field, std::size_t chunkBytes);

/// Writes a file of one ordinary gzip stream, or throws.
void WriteGzip(const std::string& path, std::string_view contents, bool isField);

}  // namespace cudafilters::plugin
