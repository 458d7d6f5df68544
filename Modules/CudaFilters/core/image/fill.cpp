#include "core/image/fill.h"

#include "core/base/launch.h"
#include "core/image/masked_image_kernels.h"

namespace cudafilters {

double DefaultFill(const ImageView& image, const Context& context) {
  constexpr std::int64_t kDraws = 4096;
  constexpr int kFewest = kDraws / 100;
  if (image.pixels.components != 1) {
    return 0;
  }
  Context onHost;
  onHost.backend = Backend::Host;
  onHost.threads = 1;
  const Executor executor(image.location == Location::Host ? onHost : context);
  const ResidentImage resident(executor, image, "The image");
  const Index3& size = image.geometry.size;
  Buffer<double> drawn(executor, kDraws);
  ForEach(executor, kDraws, DrawVoxel{{resident.pixels()}, {}, {size[0] - 1, size[1] - 1, size[2] - 1}, drawn.data()});
  // Each peak is counted below zero and as far above it.
  std::array<int, 2> air{};
  std::array<int, 2> padding{};
  int tissue = 0;
  for (const double value : drawn.ToVector()) {
    if (const double magnitude = std::abs(value); magnitude <= 200) {
      ++tissue;
    } else if (magnitude >= 850 && magnitude <= 1150) {
      ++air[value > 0 ? 1 : 0];
    } else if (magnitude >= 2000 && magnitude <= 32768) {
      ++padding[value > 0 ? 1 : 0];
    }
  }
  const auto standsOut = [&](const std::array<int, 2>& peak) { return peak[0] > std::max(kFewest, 3 * peak[1]); };
  return (standsOut(air) || standsOut(padding)) && tissue > kFewest ? kHounsfieldAir : 0;
}

}  // namespace cudafilters
