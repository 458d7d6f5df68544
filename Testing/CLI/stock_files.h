#pragma once

#include <string>

#include "Testing/Support/scenes.h"

// Files read and written by stock ITK's filters, as the independent side of the command's tests.

namespace cudafilters {

/// Stores the voxels as `short` if `integers`, and otherwise as `float`.
void StockWrite(const TestImage& image, const std::string& path, bool integers = false);
TestImage StockRead(const std::string& path, int dimension = 3);
/// One volume of a 4D file.
TestImage StockReadVolume(const std::string& path, int volume);

Affine StockReadTransform(const std::string& path, int dimension = 3);

/// Where a 3D transform file takes `points`. A second transform in the file is the first one's bulk transform.
std::vector<Vec3> StockTransformPoints(const std::string& path, std::vector<Vec3> points);

/// The largest difference between `folder`/warped.nii.gz and stock ITK's resampling by `folder`/transform.h5.
double StockWarpDifference(const std::string& fixed, const std::string& moving, const std::string& folder);

}  // namespace cudafilters
