#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/image/grids.h"
#include "core/image/image_view.h"

namespace cudafilters {

inline std::vector<std::string> NamesOf(PixelType /*tag*/) {
  return {"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float", "double"};
}

}  // namespace cudafilters

namespace cudafilters::formats {

/// Entries of a header, under the keys that ITK's readers give them.
using Fields = std::map<std::string, std::string>;

/// What the components of a voxel are. A tensor's are its upper triangle, row by row.
enum class PixelKind { Scalar, Colour, Vector, CovariantVector, Complex, Tensor };

/// What a file holds beyond one scalar volume.
struct Layout {
  struct Axis {
    std::int64_t size;
    double spacing;  ///< In seconds, if it is time.
    double origin;
  };

  int components = 1;
  PixelKind kind = PixelKind::Scalar;
  std::vector<Axis> series{};  ///< The axes after the third, such as time.
  bool segmentation = false;   ///< The header says that the values are labels.
  Fields segments{};           ///< The fields in which Slicer describes its segments.
  Fields fields{};             ///< The others that outputs keep: see fields.h.

  bool IsColour() const { return components >= 3 && kind == PixelKind::Colour; }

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
  std::vector<std::string> notes;  ///< As in `ImageView`.
  bool hounsfield = false;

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
            name,
            notes,
            hounsfield};
  }

  PixelType type_;
  std::unique_ptr<std::byte, Release> bytes_;
};

}  // namespace cudafilters::formats
