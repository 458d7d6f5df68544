#pragma once

#include <optional>
#include <vector>

#include "core/image/intensity_map.h"
#include "core/image/resident_image.h"
#include "core/image/volume.h"

namespace cudafilters {

struct MaskedPixels;

/// A voxel is usable if it is finite and inside the mask.
struct VoxelStatistics {
  std::int64_t inMask = 0;
  std::int64_t usable = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  Index3 first{INT64_MAX, INT64_MAX, INT64_MAX};  ///< With `last`, the bounding box of the usable voxels.
  Index3 last{-1, -1, -1};

  IntensityRange Range() const { return {lowest, highest}; }

  CUDAFILTERS_HD void Merge(const VoxelStatistics& other) {
    inMask += other.inMask;
    usable += other.usable;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = std::min(first[axis], other.first[axis]);
      last[axis] = std::max(last[axis], other.last[axis]);
    }
  }
};

VoxelStatistics Measure(const Executor& executor, const Volume& volume);

/// An input to a metric: an image with an optional mask. As in ITK, the mask may have a grid of its own; a voxel is
/// inside it where the nearest mask voxel is not zero.
class MaskedImage {
 public:
  /// `role` is "fixed" or "moving". Throws `InputError` unless the usable voxels hold two different values.
  MaskedImage(const Executor& executor, const ImageView& image, const std::optional<ImageView>& mask,
              const std::string& role);

  const ResidentImage& image() const { return image_; }
  const VoxelStatistics& statistics() const { return statistics_; }

  /// A few thousand usable values from all over the image, sorted.
  std::vector<double> SortedSample() const;
  /// The mapped intensities, with NaN for voxels that are not usable.
  Volume ToVolume(const IntensityMap& map) const;

 private:
  MaskedPixels Reader() const;

  const Executor& executor_;
  ResidentImage image_;
  std::optional<ResidentImage> mask_;
  VoxelStatistics statistics_;
};

}  // namespace cudafilters
