#pragma once

#include "core/image/image_view.h"

namespace cudafilters {

/// Volumes that share one grid, in memory that the caller owns.
template <class Data>
struct BasicSeriesView {
  BasicImageView<Data> first;
  std::int64_t volumes = 1;
  std::int64_t stride = 0;  ///< From one volume to the next, in scalars.

  BasicImageView<Data> operator[](std::int64_t volume) const {
    using Byte = std::conditional_t<std::is_const_v<Data>, const char, char>;
    BasicImageView<Data> view = first;
    view.pixels.data =
        static_cast<Byte*>(first.pixels.data) + volume * stride * static_cast<std::int64_t>(SizeOf(first.pixels.type));
    return view;
  }

  BasicSeriesView Part(std::int64_t begin, std::int64_t count) const { return {(*this)[begin], count, stride}; }
};

using SeriesView = BasicSeriesView<const void>;
using MutableSeriesView = BasicSeriesView<void>;

/// Dense scalar volumes that follow each other without gaps.
template <class Data>
BasicSeriesView<Data> SeriesOf(const BasicImageView<Data>& first, std::int64_t volumes) {
  return {first, volumes, first.geometry.Voxels()};
}

}  // namespace cudafilters
