#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/image/grids.h"
#include "core/image/image_view.h"
#include "itkCommonEnums.h"

namespace cudafilters {

inline std::vector<std::string> NamesOf(PixelType /*tag*/) {
  return {"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float", "double"};
}

}  // namespace cudafilters

namespace cudafilters::io {

/// What a file holds beyond one scalar volume.
struct Layout {
  struct Axis {
    std::int64_t size;
    double spacing;
    double origin;
  };

  int components = 1;
  itk::IOPixelEnum kind = itk::IOPixelEnum::SCALAR;
  std::vector<Axis> series{};                     ///< The axes after the third, such as time.
  bool segmentation = false;                      ///< The header says that the values are labels.
  std::map<std::string, std::string> segments{};  ///< The header fields in which Slicer describes its segments.
  bool diffusion = false;                         ///< The values are tensors, or belong to gradient directions.

  bool IsColour() const { return components >= 3 && (kind == itk::IOPixelEnum::RGB || kind == itk::IOPixelEnum::RGBA); }

  std::int64_t Volumes() const {
    std::int64_t volumes = 1;
    for (const Axis& axis : series) {
      volumes *= axis.size;
    }
    return volumes;
  }
};

/// Dense pixels in host memory, of a type known at run time. They start uninitialised.
class Image {
 public:
  Image(const Geometry& grid, PixelType pixelType, Layout contents = {})
      : geometry(grid),
        layout(std::move(contents)),
        type_(pixelType),
        bytes_(static_cast<std::byte*>(::operator new(size()))) {}

  PixelType type() const { return type_; }
  std::size_t size() const { return layout.Volumes() * VolumeBytes(); }
  std::byte* data() { return bytes_.get(); }
  const std::byte* data() const { return bytes_.get(); }

  ImageView view(std::int64_t volume = 0) const { return ViewAt<const void>(data() + volume * VolumeBytes()); }
  MutableImageView mutableView(std::int64_t volume = 0) { return ViewAt<void>(data() + volume * VolumeBytes()); }

  // These two may be edited, as long as the number of values stays.
  Geometry geometry;
  Layout layout;
  std::string name;

 private:
  struct Release {
    void operator()(std::byte* bytes) const { ::operator delete(bytes); }
  };

  std::size_t VolumeBytes() const { return geometry.Voxels() * layout.components * SizeOf(type_); }

  template <class Data>
  BasicImageView<Data> ViewAt(Data* first) const {
    return {{first, type_, DenseStrides(geometry.size, layout.components), layout.components},
            geometry,
            Location::Host,
            name};
  }

  PixelType type_;
  std::unique_ptr<std::byte, Release> bytes_;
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
