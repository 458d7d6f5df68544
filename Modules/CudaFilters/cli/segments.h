#pragma once

#include "core/sets/segments.h"
#include "io/image.h"

namespace cudafilters::cli {

/// The layout of a label map once it lies on `grid`.
inline io::Layout WithSegmentsOn(const Geometry& grid, io::Layout layout) {
  layout.segments = SegmentsOn(grid, std::move(layout.segments));
  return layout;
}

}  // namespace cudafilters::cli
