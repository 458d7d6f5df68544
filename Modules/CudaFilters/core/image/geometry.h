#pragma once

#include <string>

#include "core/base/affine.h"
#include "core/base/extent.h"

namespace cudafilters {

/// Where an image lies, as in ITK: the voxel with absolute index i is at origin + direction · spacing · i, in LPS.
/// A 2D image keeps the defaults on its third axis.
struct Geometry {
  int dimension = 3;
  Index3 size{1, 1, 1};
  Index3 start{0, 0, 0};  ///< The absolute index of the first stored voxel.
  Vec3 spacing{{1, 1, 1}};
  Vec3 origin;
  Mat3 direction;

  std::int64_t Voxels() const { return Product(size); }
  /// Maps a continuous index, counted from the first stored voxel, to its physical point.
  Affine IndexToPhysical() const;
  Affine PhysicalToIndex() const { return Inverse(IndexToPhysical()); }
  /// The physical point midway between the first voxel and the last.
  Vec3 Centre() const;
  /// The same field of view, cut into `newSize` voxels.
  Geometry Resized(const Index3& newSize) const;
};

CUDAFILTERS_HD Vec3 ToVec3(const Index3& index) {
  return {{static_cast<double>(index[0]), static_cast<double>(index[1]), static_cast<double>(index[2])}};
}

/// Throws `InputError` unless the geometry is usable. `subject` opens the sentence, as in "The fixed image".
void Validate(const Geometry& geometry, const std::string& subject);

}  // namespace cudafilters
