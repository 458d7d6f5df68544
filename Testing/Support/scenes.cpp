#include "Testing/Support/scenes.h"

namespace cudafilters {

TestImage Head(const Geometry& grid, Contrast contrast, const Affine& motion) {
  return {grid, HeadPhantom(grid, contrast, Inverse(motion))};
}

double Random::Uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(engine_()) / 4294967296.0;
}

Vec3 Random::Direction(int dimension) {
  const double z = dimension == 2 ? 0 : Uniform(-1, 1);
  const double angle = Uniform(0, 2 * kPi);
  return {{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z}};
}

Affine Random::Pose(double degrees, double distance, const Vec3& centre, int dimension) {
  const Vec3 axis = dimension == 2 ? Vec3{{0, 0, Uniform(-1, 1)}} : Direction();
  return AboutCentre(Rotation(axis, degrees * kPi / 180), centre, distance * Direction(dimension));
}

Geometry Random::Grid(const Index3& size, double spacing, int dimension) {
  Geometry grid;
  grid.dimension = dimension;
  grid.size = size;
  Vec3 signs{{1, 1, 1}};
  for (int axis = 0; axis < dimension; ++axis) {
    grid.spacing[axis] = spacing * Uniform(0.8, 1.25);
    grid.start[axis] = static_cast<std::int64_t>(Uniform(-12, 12));
    signs[axis] = Uniform(0, 1) < 0.3 ? -1 : 1;
  }
  const Affine pose = Pose(Uniform(0, 180), spacing / 2, {}, dimension);
  grid.direction = pose.linear * Diagonal(signs);
  grid.origin = pose.offset - grid.Centre();
  return grid;
}

TestImage WithLastBitsChanged(TestImage image, Random& random) {
  for (float& value : image.voxels) {
    value *= random.Uniform(-1, 1) < 0 ? 1 : 1 + std::numeric_limits<float>::epsilon();
  }
  return image;
}

Geometry Moved(Geometry geometry, const Affine& motion) {
  geometry.origin = motion(geometry.origin);
  geometry.direction = motion.linear * geometry.direction;
  return geometry;
}

double MeanDistance(const ImageView& fixed, const Affine& a, const Affine& b) {
  const Geometry& grid = fixed.geometry;
  double mean = 0;
  for (std::int64_t offset = 0; offset < grid.Voxels(); ++offset) {
    mean += fixed.pixels.Load(IndexAt(offset, grid.size)) / static_cast<double>(grid.Voxels());
  }
  const Affine gap = Affine{a.linear - b.linear, a.offset - b.offset} * grid.IndexToPhysical();
  double sum = 0;
  double count = 0;
  for (std::int64_t offset = 0; offset < grid.Voxels(); ++offset) {
    if (const Index3 index = IndexAt(offset, grid.size); fixed.pixels.Load(index) > mean) {
      sum += Norm(gap(ToVec3(index)));
      ++count;
    }
  }
  return sum / count;
}

}  // namespace cudafilters
