#include "core/image/masked_image.h"

#include "core/base/launch.h"
#include "core/image/masked_image_kernels.h"

namespace cudafilters {

VoxelStatistics Measure(const Executor& executor, const Volume& volume) {
  return ReduceVoxels(executor, volume.geometry.size, MeasureVoxel{{volume.pixels()}});
}

MaskedImage::MaskedImage(const Executor& executor, const ImageView& image, const std::optional<ImageView>& mask,
                         const std::string& role)
    : executor_(executor), image_(executor, image, "The " + role + " image") {
  if (image.pixels.components != 1) {
    throw InputError(Concat(image_.subject(), " has ", image.pixels.components, " components; give one of them."));
  }
  if (mask) {
    mask_.emplace(executor, *mask, "The " + role + " mask");
    if (mask->geometry.dimension != image.geometry.dimension) {
      throw InputError(Concat(mask_->subject(), " is ", mask->geometry.dimension, "D but its image is ",
                              image.geometry.dimension, "D; give a mask of the image's dimension."));
    }
  }
  statistics_ = ReduceVoxels(executor, image.geometry.size, MeasureVoxel{Reader()});
  const char* where = mask_ ? " inside its mask" : "";
  if (mask_ && statistics_.inMask == 0) {
    throw InputError(Concat(mask_->subject(), " is empty, or lies outside the ", role,
                            " image; give a mask that is non-zero on the part to align, or none."));
  }
  if (statistics_.usable == 0) {
    throw InputError(Concat(image_.subject(), " has only NaN or infinite voxels", where, "; check how it was made."));
  }
  if (statistics_.lowest == statistics_.highest) {
    throw InputError(Concat(image_.subject(), " is constant", where, " (every voxel is ", statistics_.lowest,
                            "), so there is nothing to align; check that it is the right image",
                            mask_ ? " and mask." : "."));
  }
}

MaskedPixels MaskedImage::Reader() const {
  if (!mask_) {
    return {image_.pixels()};
  }
  return {image_.pixels(), mask_->pixels(), mask_->geometry().size,
          mask_->geometry().PhysicalToIndex() * image_.geometry().IndexToPhysical()};
}

std::vector<double> MaskedImage::SortedSample() const {
  constexpr double kWanted = 8192;
  constexpr double kMostDraws = 131072;
  const Vec3 box = ToVec3(statistics_.last) - ToVec3(statistics_.first) + Vec3{{1, 1, 1}};
  const double drawsPerHit = box[0] * box[1] * box[2] / static_cast<double>(statistics_.usable);
  const auto draws = static_cast<std::int64_t>(std::min(kWanted * drawsPerHit, kMostDraws));
  Buffer<double> drawn(executor_, draws);
  ForEach(executor_, draws, DrawVoxel{Reader(), statistics_.first, statistics_.last, drawn.data()});
  std::vector<double> values = drawn.ToVector();
  values.erase(std::remove_if(values.begin(), values.end(), [](double v) { return !std::isfinite(v); }), values.end());
  std::sort(values.begin(), values.end());
  return values;
}

Volume MaskedImage::ToVolume(const IntensityMap& map) const {
  const Buffer<float> knots(executor_, map.knots);
  const int intervals = static_cast<int>(map.knots.size()) - 1;
  Volume volume(executor_, image_.geometry());
  ForEachVoxel(executor_, volume.geometry.size,
               MapVoxel{Reader(), map.range.low, intervals / map.range.Width(), knots.data(), intervals,
                        volume.voxels.data(), DenseStrides(volume.geometry.size)});
  return volume;
}

}  // namespace cudafilters
