#include "core/image/fill.h"

#include "core/base/launch.h"
#include "core/image/masked_image_kernels.h"

namespace cudafilters {

double DefaultFill(const ImageView& image, const Context& context) {
  constexpr std::int64_t kDraws = 4096;
  constexpr double kLeastShare = 0.01;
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
  const std::vector<double> values = drawn.ToVector();
  const auto share = [&](double low, double high) {
    const auto count = std::count_if(values.begin(), values.end(), [&](double v) { return v >= low && v <= high; });
    return static_cast<double>(count) / kDraws;
  };
  const auto standsOut = [&](double low, double high) {
    return share(low, high) > std::max(kLeastShare, 3 * share(-high, -low));
  };
  const bool hasAir = standsOut(-1150, -850) || standsOut(-32768, -2000);
  return hasAir && share(-200, 200) > kLeastShare ? kHounsfieldAir : 0;
}

}  // namespace cudafilters
