#pragma once

#include <vector>

#include "core/image/geometry.h"

namespace cudafilters {

/// The most values that an image may have.
constexpr double kMostValues = 1ULL << 33U;

/// About how far apart, in voxels, two grids put the same index at most.
double GridMismatch(const Geometry& a, const Geometry& b);

/// Whether voxels that are paired by their index lie at the same places, to a hundredth of a voxel.
bool IsSameGrid(const Geometry& a, const Geometry& b);

/// Whether it is what a picture's file gives: no place, and a spacing of 1 or of some dots per inch.
bool IsPictureGrid(const Geometry& grid);

/// Whether `other` has the size of `image` but not its grid, and only because it states no place of its own.
bool LacksHeaderOf(const Geometry& image, const Geometry& other);

/// The same field of view, as nearly as whole voxels can keep it about its centre, with one spacing or one for each
/// axis. `option` names the spacing in errors.
Geometry WithSpacing(const Geometry& image, const std::vector<double>& spacing, std::int64_t valuesPerVoxel,
                     const std::string& option);

}  // namespace cudafilters
