#pragma once

#include <deque>

#include "core/image/resident_image.h"
#include "core/motion/series.h"

namespace cudafilters::motion {

/// A `ResidentImage` or a `ResidentOutput` for a whole series, which crosses the bus in one copy where its strides
/// allow.
template <class Resident, class Data>
struct ResidentVolumes {
  ResidentVolumes(const Executor& executor, const BasicSeriesView<Data>& series, const std::string& role) {
    const std::int64_t slices = series.first.geometry.size[2];
    const std::int64_t sliceStride = slices == 1 ? series.stride : series.first.pixels.strides[2];
    const std::int64_t together = series.stride == slices * sliceStride ? series.volumes : 1;
    for (std::int64_t begin = 0; begin < series.volumes; begin += together) {
      BasicImageView<Data> stack = series[begin];
      stack.geometry.dimension = 3;
      stack.geometry.size[2] *= together;
      stack.pixels.strides[2] = sliceStride;
      stack.pixels = stacks.emplace_back(executor, stack, role).pixels();
      for (std::int64_t volume = 0; volume < together; ++volume) {
        volumes.push_back(Crop(stack, {0, 0, volume * slices}, series.first.geometry.size).pixels);
      }
    }
  }

  std::deque<Resident> stacks;
  std::vector<BasicPixels<Data>> volumes;
};

using ResidentSeries = ResidentVolumes<ResidentImage, const void>;
using ResidentSeriesOutput = ResidentVolumes<ResidentOutput, void>;

/// How many volumes to take at once, if each needs `bytes`. No result depends on it.
inline std::int64_t ChunkSize(const Executor& executor, std::int64_t volumes, std::size_t bytes) {
  // Enough to fill a GPU; and on the host, little enough to report progress often.
  const std::size_t most = executor.backend() == Backend::Cuda ? 1U << 30U : 1U << 27U;
  std::int64_t count = std::clamp<std::int64_t>(static_cast<std::int64_t>(most / bytes), 1, volumes);
  while (count > 1 && !Fits(executor, (count + 1) * bytes)) {
    count /= 2;
  }
  return count;
}

/// A view of memory that belongs to the executor's back end.
template <class Data>
BasicImageView<Data> ViewOn(const Executor& executor, Data* data, PixelType type, const Geometry& grid) {
  return {{data, type, DenseStrides(grid.size)}, grid, LocationOf(executor)};
}

}  // namespace cudafilters::motion
