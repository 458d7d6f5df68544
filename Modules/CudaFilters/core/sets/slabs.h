#pragma once

#include <algorithm>
#include <vector>

#include "core/image/image_view.h"
#include "core/memory/launchers.h"

// Images are read a slab at a time, so that they need not fit on the device.

namespace cudafilters::sets {

inline int LastAxis(const ImageView& image) {
  return image.geometry.dimension == 2 ? 1 : 2;
}

/// How many steps along `axis` to take at once, of images that have one size.
inline std::int64_t SlabDepth(const Executor& executor, int axis, const std::vector<ImageView>& images) {
  constexpr std::int64_t kSlabBytes = std::int64_t{256} << 20;
  std::int64_t stepBytes = 0;
  for (const ImageView& image : images) {
    stepBytes += image.geometry.Voxels() / image.geometry.size[axis] * image.pixels.components *
                 static_cast<std::int64_t>(SizeOf(image.pixels.type));
  }
  std::int64_t depth = std::clamp<std::int64_t>(kSlabBytes / stepBytes, 1, images.front().geometry.size[axis]);
  while (depth > 1 && !Fits(executor, 2 * depth * stepBytes)) {
    depth /= 2;
  }
  return depth;
}

/// Up to `depth` steps from `first` on.
inline ImageView Slab(const ImageView& image, int axis, std::int64_t first, std::int64_t depth) {
  Index3 corner{};
  Index3 size = image.geometry.size;
  corner[axis] = first;
  size[axis] = std::min(depth, size[axis] - first);
  return Crop(image, corner, size);
}

}  // namespace cudafilters::sets
