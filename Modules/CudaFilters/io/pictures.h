#pragma once

#include <filesystem>
#include <string_view>

#include "core/pictures/picture.h"
#include "core/review/review.h"

namespace cudafilters::io {

/// Writes 8-bit red, green and blue, row by row from the top.
void WritePng(std::vector<std::uint8_t> rgb, std::int64_t width, const std::filesystem::path& path);

/// Sets the picture's texts, and writes it as a PNG.
void WritePicture(Picture picture, const std::filesystem::path& path);

/// See `review::Codecs::encode`.
std::string DataUrl(const review::Raster& raster, bool exact);

/// The bytes of the font, which the build compiles in.
std::string_view FontFile();

}  // namespace cudafilters::io
