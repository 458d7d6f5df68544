#pragma once

#include <filesystem>

#include "io/image.h"

namespace cudafilters::io {

/// Writes an image in the format that the path's extension names.
void WriteImage(const Image& image, const std::filesystem::path& path);

void WriteText(const std::string& text, const std::filesystem::path& path);

}  // namespace cudafilters::io
