#pragma once

#include <optional>

#include "io/image.h"

namespace cudafilters::io {

/// The scaled values of a NIfTI or Analyze file as `type`, in file order on `grid`. Throws if the file is short or
/// fails its checksum. Returns nothing for a sound file of vectors, colours or complex numbers, which ITK has to
/// arrange.
///
/// ITK's own reader pads a truncated file with zeros, and turns NaN and infinity into 0.
std::optional<Image> ReadNiftiPixels(const std::string& path, const Geometry& grid, PixelType type);

/// Throws if a NIfTI or Analyze file is short or fails its checksum.
void RequireWholeNifti(const std::string& path);

}  // namespace cudafilters::io
