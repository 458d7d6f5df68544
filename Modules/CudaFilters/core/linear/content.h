#pragma once

#include "core/image/masked_image.h"

namespace cudafilters {

/// Where an image shows something. It is found from edges, so it does not assume that the background is dark.
struct Content {
  Affine box;     ///< Maps the cube from -1 to 1 onto the physical box, along the grid's axes, that holds the edges.
  Vec3 centre;    ///< The edges' centroid.
  double spread;  ///< Their RMS distance from it.
  Vec3 sides;     ///< The box's lengths; 0 along an axis of one voxel.
  double fill;    ///< The share of the box's voxels that are usable.
  double usable;  ///< The volume of all usable voxels, or their area if the box is flat.

  int Dimension() const { return (sides[0] > 0 ? 1 : 0) + (sides[1] > 0 ? 1 : 0) + (sides[2] > 0 ? 1 : 0); }
  /// The box's volume, or its area if it is flat.
  double Size() const;
};

Content FindContent(const Executor& executor, const Volume& volume, const VoxelStatistics& statistics);

/// The voxels of `grid` that lie in the content's box, as a grid that starts at index 0.
Geometry ContentGrid(const Geometry& grid, const Content& content);

}  // namespace cudafilters
