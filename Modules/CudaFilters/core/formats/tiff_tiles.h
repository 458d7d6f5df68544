#pragma once

#include "core/formats/image.h"
#include "core/formats/tiff_page.h"

// ITK reads a tiled TIFF file only as 8-bit colour. A tile is coded just as a strip is, so it is given one tall
// page whose strips are the tiles.

namespace cudafilters::formats {

/// Whether the page is tiled, and has values that 8-bit colour would not keep.
bool NeedsUntiling(const TiffPage& page);

/// Writes the tall page for the `pages` of the file `path`.
void WriteTilesAsStrips(const std::string& path, const std::vector<TiffPage>& pages, const std::string& tall);

/// The pages, from what ITK read of that.
Image Untiled(const Image& tall, const std::vector<TiffPage>& pages);

}  // namespace cudafilters::formats
