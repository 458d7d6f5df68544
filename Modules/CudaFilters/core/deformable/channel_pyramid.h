#pragma once

#include "core/convolution/pyramid.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// The grids on which a deformation is found.
struct Scales {
  /// Voxels double in size from `finest` on, while the region stays 16 of them long.
  Scales(const Geometry& part, double finest);

  Geometry Grid(std::size_t level) const { return LevelGeometry(region, cells[level]); }
  double FinestVoxels() const { return static_cast<double>(Grid(cells.size() - 1).Voxels()); }

  Geometry region;            ///< The part of the fixed grid to cover.
  std::vector<double> cells;  ///< Coarsest first.
};

/// A pair of images at every scale, with intensities between 0 and 1.
struct ChannelPyramid {
  /// `linear` is the affine map that has been found.
  ChannelPyramid(const Executor& executor, const ResidentPair& pair, const Scales& scales, const Affine& linear,
                 Metric measure, double share);

  Metric metric;
  double weight;
  std::vector<Volume> fixed;  ///< On the grids of the scales.
  std::vector<Volume> moving;
};

}  // namespace cudafilters
