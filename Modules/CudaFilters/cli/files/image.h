#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "core/image/image_view.h"

namespace cudafilters::cli {

/// Dense scalar pixels in host memory, of a type known at run time. They start uninitialised.
class Image {
 public:
  Image(const Geometry& grid, PixelType pixelType)
      : geometry(grid), type_(pixelType), bytes_(static_cast<std::byte*>(::operator new(size()))) {}

  PixelType type() const { return type_; }
  std::size_t size() const { return geometry.Voxels() * SizeOf(type_); }
  std::byte* data() { return bytes_.get(); }
  const std::byte* data() const { return bytes_.get(); }

  ImageView view() const { return {{data(), type_, DenseStrides(geometry.size)}, geometry, Location::Host, name}; }
  MutableImageView mutableView() { return {{data(), type_, DenseStrides(geometry.size)}, geometry}; }

  Geometry geometry;  ///< It may be edited, as long as the number of voxels stays.
  std::string name;

 private:
  struct Release {
    void operator()(std::byte* bytes) const { ::operator delete(bytes); }
  };

  PixelType type_;
  std::unique_ptr<std::byte, Release> bytes_;
};

/// An image of `type` on `geometry`, with `value(index)` in each voxel.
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

}  // namespace cudafilters::cli
