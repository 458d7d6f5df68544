#pragma once

#include <optional>
#include <vector>

#include "core/base/float3.h"
#include "core/image/blank.h"
#include "core/image/intensity_map.h"
#include "core/image/resident_image.h"
#include "core/image/volume.h"

namespace cudafilters {

struct MaskedPixels;

struct LineSpan {
  std::int32_t first;
  std::int32_t last;
};

/// Where a ray from a face of an image leaves the blank.
struct OutlinePoint {
  static constexpr int kRaysAcross = 24;

  Float3 index;
  int face;  ///< The low and the high one of x, then of y and of z.
  bool found;
  double mean;                  ///< Of the next few voxels.
  std::array<double, 2> steps;  ///< From the blank to the first two of them.
};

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

/// A hash of a few thousand of a scalar image's values as floats, by which it can be told from others on its grid.
std::string Checksum(const Executor& executor, const ResidentImage& image);

/// An input to a metric: an image with an optional mask. As in ITK, the mask may have a grid of its own; a voxel is
/// inside it where the nearest mask voxel is not zero. One that only lacks the image's header lies on the image's grid.
class MaskedImage {
 public:
  /// `role` is "fixed" or "moving". Throws `InputError` unless the usable voxels hold two different values.
  MaskedImage(const Executor& executor, const ImageView& image, const std::optional<ImageView>& mask,
              const std::string& role);

  const ResidentImage& image() const { return image_; }
  const VoxelStatistics& statistics() const { return statistics_; }

  const Blank& blank() const { return blank_; }

  /// A few thousand usable values from all over the image, sorted.
  const std::vector<double>& SortedSample() const { return sample_; }
  /// The values of the voxels nearest to some continuous indices, with NaN for those that are not usable.
  std::vector<double> ValuesAt(const std::vector<Vec3>& indices) const;
  /// A point for each ray of each face's lattice, for a blank of this value.
  std::vector<OutlinePoint> Outline(double value) const;
  /// Makes the missing part of `blank` unusable, unless nothing to align would be left.
  void LeaveOut(const Blank& blank);
  /// The mapped intensities, with NaN for voxels that are not usable.
  Volume ToVolume(const IntensityMap& map) const;
  /// The same, of the intensities themselves.
  Volume ToVolume() const;

 private:
  MaskedPixels Reader() const;
  std::vector<double> DrawSample() const;

  const Executor& executor_;
  ResidentImage image_;
  std::optional<ResidentImage> mask_;
  VoxelStatistics statistics_;
  std::vector<double> sample_;
  Blank blank_;
  Buffer<LineSpan> spans_;
};

}  // namespace cudafilters
