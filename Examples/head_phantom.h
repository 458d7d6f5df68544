#pragma once

#include <vector>

#include "core/image/geometry.h"

namespace cudafilters {

enum class Contrast { T1, T2 };

/// A synthetic head, about 150 × 190 × 150 mm and centred on the physical origin, with scalp, skull, fluid, folded grey
/// and white matter, ventricles, eyes and a lesion on one side. The voxel at point p shows the head at `pose(p)`. It
/// has partial volumes, shading and seeded noise, and is black outside.
std::vector<float> HeadPhantom(const Geometry& grid, Contrast contrast, const Affine& pose = {});

/// A grid of `size` and `spacing`, centred on the physical origin. It is 2D if `dimension` says so.
Geometry CentredGrid(const Index3& size, const Vec3& spacing, int dimension = 3);

}  // namespace cudafilters
