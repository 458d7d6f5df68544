#include "core/image/grids.h"

#include <algorithm>

#include "core/base/error.h"

namespace cudafilters {

double GridMismatch(const Geometry& a, const Geometry& b) {
  const Affine map = a.PhysicalToIndex() * b.IndexToPhysical();
  const Mat3 drift = (map.linear - Mat3{}) * Diagonal(ToVec3(a.size) - Vec3{{1, 1, 1}});
  return Norm(map.offset) + std::sqrt(Trace(drift * Transposed(drift)));
}

bool IsSameGrid(const Geometry& a, const Geometry& b) {
  return a.size == b.size && GridMismatch(a, b) <= 0.01;
}

bool LacksHeaderOf(const Geometry& image, const Geometry& other) {
  const auto bare = [&](const Vec3& spacing) {
    Geometry grid;
    grid.dimension = image.dimension;
    grid.size = image.size;
    grid.spacing = spacing;
    return grid;
  };
  const bool pictures = image.dimension == 2 && IsSameGrid(image, bare(image.spacing));
  return !IsSameGrid(image, other) && IsSameGrid(other, bare(pictures ? other.spacing : Vec3{{1, 1, 1}}));
}

Geometry WithSpacing(const Geometry& image, const std::vector<double>& spacing, std::int64_t valuesPerVoxel,
                     const std::string& option) {
  Geometry grid = image;
  if (spacing.size() != 1 && static_cast<int>(spacing.size()) != grid.dimension) {
    throw InputError(Concat(option, " has ", spacing.size(), " values; give one, or ", grid.dimension, "."));
  }
  auto values = static_cast<double>(valuesPerVoxel);
  for (int axis = 0; axis < grid.dimension; ++axis) {
    const double step = spacing[axis % spacing.size()];
    if (!(step > 0) || !std::isfinite(step)) {
      throw InputError(Concat(option, " cannot be ", step, "; give a size above zero."));
    }
    const double count = std::max(std::round(static_cast<double>(grid.size[axis]) * grid.spacing[axis] / step), 1.0);
    if (values *= count; values > kMostValues) {
      throw InputError(Concat(option, " ", step, " makes more than ", kMostValues, " values; give a larger size."));
    }
    grid.size[axis] = static_cast<std::int64_t>(count);
    grid.spacing[axis] = step;
  }
  grid.origin = grid.origin + image.Centre() - grid.Centre();
  return grid;
}

}  // namespace cudafilters
