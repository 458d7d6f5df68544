#include "core/image/grids.h"

#include <algorithm>

#include "core/base/error.h"

namespace cudafilters {
namespace {

Geometry Unplaced(const Geometry& like, double spacing) {
  Geometry grid;
  grid.dimension = like.dimension;
  grid.size = like.size;
  std::fill_n(grid.spacing.entries.begin(), grid.dimension, spacing);
  return grid;
}

}  // namespace

double GridMismatch(const Geometry& a, const Geometry& b) {
  const Affine map = a.PhysicalToIndex() * b.IndexToPhysical();
  const Mat3 drift = (map.linear - Mat3{}) * Diagonal(ToVec3(a.size) - Vec3{{1, 1, 1}});
  return Norm(map.offset) + std::sqrt(Trace(drift * Transposed(drift)));
}

bool IsSameGrid(const Geometry& a, const Geometry& b) {
  return a.size == b.size && GridMismatch(a, b) <= 0.01;
}

bool IsPictureGrid(const Geometry& grid) {
  // Round spacings such as 0.2 mm are multiples of 127 dots per inch.
  const double dots = 25.4 / grid.spacing[0];
  const bool printed = std::abs(std::remainder(dots, 1)) < 1e-5 * dots && std::abs(std::remainder(dots, 127)) > 0.5;
  return grid.dimension == 2 && IsSameGrid(grid, Unplaced(grid, printed ? grid.spacing[0] : 1));
}

bool LacksHeaderOf(const Geometry& image, const Geometry& other) {
  return image.size == other.size && !IsSameGrid(image, other) &&
         (IsSameGrid(other, Unplaced(other, 1)) || (IsPictureGrid(image) && IsPictureGrid(other)));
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
