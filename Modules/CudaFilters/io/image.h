#pragma once

#include "core/formats/image.h"
#include "itkCommonEnums.h"

namespace cudafilters::io {

formats::PixelKind ToPixelKind(itk::IOPixelEnum kind);

/// A layout that can be spelled with ITK's kinds of pixels.
struct Layout : formats::Layout {
  Layout(int count = 1, itk::IOPixelEnum itkKind = itk::IOPixelEnum::SCALAR, std::vector<Axis> axes = {})
      : formats::Layout{count, ToPixelKind(itkKind), std::move(axes)} {}
  Layout(formats::Layout layout) : formats::Layout(std::move(layout)) {}
};

struct Image : formats::Image {
  Image(const Geometry& grid, PixelType pixelType, Layout contents = {})
      : formats::Image(grid, pixelType, std::move(contents)) {}
  explicit Image(formats::Image image) : formats::Image(std::move(image)) {}
};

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
