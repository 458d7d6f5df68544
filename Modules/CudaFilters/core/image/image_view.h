#pragma once

#include <string>
#include <vector>

#include "core/image/geometry.h"
#include "core/image/pixel.h"

namespace cudafilters {

/// Strided pixels of a type known at run time. `Data` is `const void` or `void`.
template <class Data>
struct BasicPixels {
  Data* data = nullptr;
  PixelType type = PixelType::Float32;
  Index3 strides{};    ///< In scalars of `type`, not bytes. They may be negative.
  int components = 1;  ///< Scalars in a pixel, side by side. `Load` and `Store` reach the first.

  CUDAFILTERS_HD double Load(const Index3& index) const {
    return VisitPixelType(type, [&](auto zero) {
      return static_cast<double>(static_cast<const decltype(zero)*>(data)[Offset(index, strides)]);
    });
  }

  /// Converts as `ToPixel` does, unless the value has the pixels' own type.
  template <class Value>
  CUDAFILTERS_HD void Store(const Index3& index, Value value) const {
    VisitPixelType(type, [&](auto zero) {
      using T = decltype(zero);
      static_cast<T*>(data)[Offset(index, strides)] =
          std::is_same_v<T, Value> ? static_cast<T>(value) : ToPixel<T>(static_cast<double>(value));
    });
  }
};

using Pixels = BasicPixels<const void>;
using MutablePixels = BasicPixels<void>;

/// `Device` is the calling thread's current CUDA device.
enum class Location { Host, Device };

/// An image in memory that the caller owns. Pixels on the device need the CUDA back end.
template <class Data>
struct BasicImageView {
  BasicPixels<Data> pixels;
  Geometry geometry;
  Location location = Location::Host;
  std::string name{};                ///< Optional, such as a file's path; errors and reports quote it.
  std::vector<std::string> notes{};  ///< Sentences on how its file was read, which reports repeat.
  bool hounsfield = false;           ///< Its file says that it is a CT in Hounsfield units.
};

using ImageView = BasicImageView<const void>;
using MutableImageView = BasicImageView<void>;

/// A view of dense pixels, x fastest.
template <class T>
ImageView ViewOf(const T* data, const Geometry& geometry, Location location = Location::Host) {
  return {{data, PixelTypeOf<T>(), DenseStrides(geometry.size)}, geometry, location};
}

template <class T>
MutableImageView MutableViewOf(T* data, const Geometry& geometry, Location location = Location::Host) {
  return {{data, PixelTypeOf<T>(), DenseStrides(geometry.size)}, geometry, location};
}

/// The `size` voxels from `first` on, which counts from the first stored voxel. They keep their physical positions.
template <class Data>
BasicImageView<Data> Crop(BasicImageView<Data> view, const Index3& first, const Index3& size) {
  using Byte = std::conditional_t<std::is_const_v<Data>, const char, char>;
  view.pixels.data = static_cast<Byte*>(view.pixels.data) +
                     Offset(first, view.pixels.strides) * static_cast<std::int64_t>(SizeOf(view.pixels.type));
  view.geometry.size = size;
  for (int axis = 0; axis < 3; ++axis) {
    view.geometry.start[axis] += first[axis];
  }
  return view;
}

/// Names an image in a sentence: `role` is such as "The fixed image", and the view's name follows it.
template <class Data>
std::string Describe(const std::string& role, const BasicImageView<Data>& view) {
  return view.name.empty() ? role : role + " '" + view.name + "'";
}

}  // namespace cudafilters
