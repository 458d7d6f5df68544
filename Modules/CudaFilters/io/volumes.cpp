#include "io/volumes.h"

#include <cstring>

namespace cudafilters::io {

Image WithVolumesAsComponents(const Image& series) {
  const std::int64_t volumes = series.layout.Volumes();
  Image image(series.geometry, series.type(), {static_cast<int>(volumes) * series.layout.components});
  const std::size_t bytes = series.layout.components * SizeOf(series.type());
  const std::int64_t voxels = series.geometry.Voxels();
  for (std::int64_t voxel = 0; voxel < voxels; ++voxel) {
    for (std::int64_t volume = 0; volume < volumes; ++volume) {
      std::memcpy(image.data() + (voxel * volumes + volume) * bytes, series.data() + (volume * voxels + voxel) * bytes,
                  bytes);
    }
  }
  image.name = series.name;
  image.layout.fields = series.layout.fields;
  return image;
}

}  // namespace cudafilters::io
