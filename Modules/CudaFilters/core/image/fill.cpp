#include "core/image/fill.h"

#include "core/base/launch.h"
#include "core/image/masked_image_kernels.h"

namespace cudafilters {

double DefaultFill(const ImageView& image, const Context& context) {
  const auto fewest = static_cast<int>(Product(CountCtPeaks::kShape) / 100);
  if (image.pixels.components != 1) {
    return 0;
  }
  if (image.hounsfield) {
    return kHounsfieldAir;
  }
  Context onHost;
  onHost.backend = Backend::Host;
  onHost.threads = 1;
  const Executor executor(image.location == Location::Host ? onHost : context);
  const ResidentImage resident(executor, image, "The image");
  const Index3& size = image.geometry.size;
  const DrawVoxel draws{{resident.pixels()}, {}, {size[0] - 1, size[1] - 1, size[2] - 1}, nullptr};
  const CountCtPeaks::Result peaks = ReduceVoxels(executor, CountCtPeaks::kShape, CountCtPeaks{draws});
  const auto standsOut = [&](const std::array<int, 2>& peak) { return peak[0] > std::max(fewest, 3 * peak[1]); };
  return (standsOut(peaks.air) || standsOut(peaks.padding)) && peaks.tissue > fewest ? kHounsfieldAir : 0;
}

}  // namespace cudafilters
