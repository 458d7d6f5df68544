#include "core/image/geometry.h"

#include "core/base/error.h"

namespace cudafilters {

Affine Geometry::IndexToPhysical() const {
  const Mat3 linear = direction * Diagonal(spacing);
  return {linear, origin + linear * ToVec3(start)};
}

Vec3 Geometry::Centre() const {
  return IndexToPhysical()(0.5 * (ToVec3(size) - Vec3{{1, 1, 1}}));
}

Geometry Geometry::Resized(const Index3& newSize) const {
  Geometry resized = *this;
  Vec3 first;
  for (int axis = 0; axis < 3; ++axis) {
    const double ratio = static_cast<double>(size[axis]) / static_cast<double>(newSize[axis]);
    resized.spacing[axis] *= ratio;
    first[axis] = (ratio - 1) / 2;
  }
  resized.size = newSize;
  resized.start = {0, 0, 0};
  resized.origin = IndexToPhysical()(first);
  return resized;
}

void Validate(const Geometry& geometry, const std::string& subject) {
  if (geometry.dimension != 3 && (geometry.dimension != 2 || geometry.size[2] != 1)) {
    throw InputError(subject + " is neither 2D nor 3D; give a single slice or a single volume.");
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (geometry.size[axis] < 1) {
      throw InputError(subject + " has no voxels; give an image that is not empty.");
    }
    if (!(geometry.spacing[axis] > 0) || !std::isfinite(geometry.spacing[axis])) {
      throw InputError(Concat(subject, " has a voxel spacing of ", geometry.spacing[axis],
                              "; correct its header so that every spacing is above zero."));
    }
  }
  if (!IsInvertible(geometry.IndexToPhysical())) {
    throw InputError(subject + " has a singular direction matrix or an origin that is not finite; correct its header.");
  }
}

}  // namespace cudafilters
