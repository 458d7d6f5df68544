#pragma once

#include "core/image/geometry.h"

namespace cudafilters {

/// A grid of unit voxels at the origin.
inline Geometry PlainGrid(int dimension, const Index3& size) {
  Geometry grid;
  grid.dimension = dimension;
  grid.size = size;
  return grid;
}

}  // namespace cudafilters
