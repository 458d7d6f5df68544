#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "io/image.h"

namespace cudafilters::io {

/// Writes an image in the format that the path's extension names.
void WriteImage(const Image& image, const std::filesystem::path& path);

/// Writes 8-bit red, green and blue, row by row from the top.
void WritePng(const std::vector<std::uint8_t>& rgb, std::int64_t width, const std::filesystem::path& path);

void WriteText(const std::string& text, const std::filesystem::path& path);

}  // namespace cudafilters::io
