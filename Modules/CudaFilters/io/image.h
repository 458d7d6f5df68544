#pragma once

#include "core/formats/image.h"

namespace cudafilters::io {

using formats::Image;
using formats::Layout;
using formats::PixelKind;

/// A scalar image of `type` on `geometry`, with `value(index)` in each voxel.
template <class Value>
Image MakeImage(const Geometry& geometry, PixelType type, const Value& value) {
  Image image(geometry, type);
  const MutablePixels pixels = image.mutableView().pixels;
  for (std::int64_t z = 0; z < geometry.size[2]; ++z) {
    for (std::int64_t y = 0; y < geometry.size[1]; ++y) {
      for (std::int64_t x = 0; x < geometry.size[0]; ++x) {
        pixels.Store({x, y, z}, value(Index3{x, y, z}));
      }
    }
  }
  return image;
}

}  // namespace cudafilters::io
