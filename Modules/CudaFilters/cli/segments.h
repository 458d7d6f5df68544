#pragma once

#include "cli/files/image.h"
#include "core/base/error.h"

namespace cudafilters::cli {

/// The layout of a label map once it lies on `grid`. Slicer reads each segment only within the extent that the header
/// gives for it.
inline Layout WithSegmentsOn(const Geometry& grid, Layout layout) {
  for (auto& [key, value] : layout.segments) {
    if (key.substr(key.rfind('_') + 1) == "Extent") {
      value = Concat("0 ", grid.size[0] - 1, " 0 ", grid.size[1] - 1, " 0 ", grid.size[2] - 1);
    } else if (key == "Segmentation_ReferenceImageExtentOffset") {
      value = "0 0 0";
    }
  }
  return layout;
}

}  // namespace cudafilters::cli
