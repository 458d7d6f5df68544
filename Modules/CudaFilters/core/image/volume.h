#pragma once

#include <array>

#include "core/image/image_view.h"
#include "core/memory/buffer.h"

namespace cudafilters {

/// A dense float image that the library owns, on one back end. NaN marks a voxel that is left out.
struct Volume {
  Volume() = default;
  Volume(const Executor& executor, const Geometry& grid) : geometry(grid), voxels(executor, grid.Voxels()) {}

  Pixels pixels() const { return {voxels.data(), PixelType::Float32, DenseStrides(geometry.size)}; }

  Geometry geometry;
  Buffer<float> voxels;
};

/// What the inner loops of a metric need of a `Volume`. Its offsets are 32-bit, which SIMD gathers need.
struct VolumeView {
  static constexpr std::int64_t kMaxVoxels = std::numeric_limits<std::int32_t>::max();

  explicit VolumeView(const Volume& volume) : data(volume.voxels.data()) {
    if (volume.geometry.Voxels() > kMaxVoxels) {
      throw InputError(Concat("A metric takes images of at most ", kMaxVoxels, " voxels; shrink the image first."));
    }
    for (int axis = 0; axis < 3; ++axis) {
      size[axis] = static_cast<std::int32_t>(volume.geometry.size[axis]);
    }
  }

  const float* data;
  std::array<std::int32_t, 3> size{};
};

}  // namespace cudafilters
