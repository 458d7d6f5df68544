#pragma once

#include "core/convolution/pyramid.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// A level is blurred by half its voxel, and interpolating it adds a sixth of a square voxel to that variance. With
/// voxels smaller by this, the warped image is as blurred as the fixed one, and their difference pulls on nothing.
constexpr double kMovingCell = 0.775;

/// The geometric mean of the spacings along the axes that have more than one voxel.
double MeanSpacing(const Geometry& grid);

/// The grids on which a deformation is found.
struct Scales {
  /// Voxels double in size from `finest` on, while the region stays 16 of them long.
  Scales(const Geometry& part, double finest);

  double VoxelsAt(double cell) const { return static_cast<double>(LevelGeometry(region, cell).Voxels()); }
  double FinestVoxels() const { return VoxelsAt(cells.back()); }
  /// The voxel size at which the region has as many voxels as a cube, or a square, of `across` a side.
  double CellAt(double across) const;
  /// The coarsest level whose voxels are no larger than `cell`, or else the finest.
  std::size_t LevelAt(double cell) const;

  Geometry region;            ///< The part of the fixed grid to cover.
  std::vector<double> cells;  ///< Coarsest first.
};

/// One measure's part in a cost.
struct Term {
  Metric metric;
  double weight;
  double mostVoxels = HUGE_VAL;  ///< It is left out on a level that has more.
};

/// A pair of images at every scale, with intensities between 0 and 1.
struct ChannelPyramid {
  /// `linear` is the affine map that has been found. `cts` says of each image whether it is in Hounsfield units. With
  /// `backwards` the two images swap roles.
  ChannelPyramid(const Executor& executor, const ResidentPair& pair, const Scales& scales, const Affine& linear,
                 Metric measure, double share, const std::array<bool, 2>& cts, bool backwards);

  /// The two images with voxels of `cell`, which is no finer than the last scale.
  std::pair<Volume, Volume> At(const Executor& executor, const Scales& scales, double cell) const;

  double weight;
  bool drawn = false;              ///< It is made of labels, so its agreement says nothing of the scans.
  std::vector<Term> terms;         ///< The measures that compare it. The first is the main one.
  std::optional<double> likeness;  ///< Of the contrasts, if the terms rest on it.
  double magnification;            ///< The moving image's lengths over the fixed one's.
  std::vector<Volume> fixed;       ///< On the grids of the scales.
  std::vector<Volume> moving;
};

}  // namespace cudafilters
