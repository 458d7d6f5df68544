#pragma once

#include "core/image/volume.h"
#include "core/motion/series.h"

namespace cudafilters::motion {

/// The finite values at the same scattered voxels of each volume, sorted.
std::vector<std::vector<double>> DrawFromEach(const Executor& executor, const Buffer<Pixels>& volumes,
                                              const Index3& size);

/// Smooths and halves many volumes of one grid at once. Unlike `GaussianPyramid` it smooths the finest level too, which
/// keeps noise and aliasing from pulling a pose towards whole voxels.
class SeriesPyramid {
 public:
  struct Level {
    Geometry grid;
    double cell;  ///< The voxel size that the level aims at, in physical units.
    Vec3 sigma;   ///< Of the smoothing that makes it from the next finer level, in that one's voxels.
    Index3 step;  ///< It keeps every voxel of that one, or every second.
  };

  /// `mask` is the voxels of a `FixedMask`, which has to outlive it.
  SeriesPyramid(const Geometry& grid, const std::uint8_t* mask);

  /// Finest first.
  const std::vector<Level>& levels() const { return levels_; }
  /// For each level, the volumes stacked along z, with their intensities brought to about 0 to 1.
  std::vector<Volume> Build(const Executor& executor, const SeriesView& series) const;
  /// For each level, the share of a voxel's smoothing that fell on usable voxels of the image.
  std::vector<Volume> Coverage(const Executor& executor, const ImageView& image) const;

 private:
  std::vector<Volume> Smooth(const Executor& executor, Volume stack, std::int64_t volumes) const;

  const std::uint8_t* mask_;
  std::vector<Level> levels_;
};

}  // namespace cudafilters::motion
