#pragma once

#include "cli/files/image.h"
#include "core/sets/segments.h"

namespace cudafilters::cli {

/// The layout of a label map once it lies on `grid`.
inline Layout WithSegmentsOn(const Geometry& grid, Layout layout) {
  layout.segments = SegmentsOn(grid, std::move(layout.segments));
  return layout;
}

}  // namespace cudafilters::cli
