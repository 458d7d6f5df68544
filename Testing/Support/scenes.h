#pragma once

#include <random>
#include <vector>

#include "Examples/head_phantom.h"
#include "core/image/image_view.h"

namespace cudafilters {

struct TestImage {
  Geometry geometry;
  std::vector<float> voxels;

  ImageView view() const { return ViewOf(voxels.data(), geometry); }
};

/// `value(index, physical point)` in each voxel.
template <class Value>
TestImage Generate(const Geometry& grid, const Value& value) {
  TestImage image{grid, std::vector<float>(grid.Voxels())};
  const Affine toPhysical = grid.IndexToPhysical();
  for (std::int64_t offset = 0; offset < grid.Voxels(); ++offset) {
    const Index3 index = IndexAt(offset, grid.size);
    image.voxels[offset] = static_cast<float>(value(index, toPhysical(ToVec3(index))));
  }
  return image;
}

/// The head phantom, as it looks after `motion` has carried it from the origin.
TestImage Head(const Geometry& grid, Contrast contrast, const Affine& motion = {});

/// Seeded draws that are the same with every standard library.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  double Uniform(double low, double high);
  Vec3 Direction(int dimension = 3);
  /// A turn of `degrees` about a random axis through `centre`, and a shift of `distance` in a random direction.
  Affine Pose(double degrees, double distance, const Vec3& centre = {}, int dimension = 3);
  /// An oblique, anisotropic and perhaps flipped grid near the origin, whose region does not start at index 0.
  Geometry Grid(const Index3& size, double spacing, int dimension = 3);

 private:
  std::mt19937 engine_;
};

/// The image with the last bit of half of its voxels changed.
TestImage WithLastBitsChanged(TestImage image, Random& random);

/// The geometry with only its header edited, so that every voxel has moved by the rigid `motion`.
Geometry Moved(Geometry geometry, const Affine& motion);

/// The mean distance between where two transforms send the voxels of `fixed` that are brighter than its mean.
double MeanDistance(const ImageView& fixed, const Affine& a, const Affine& b);

}  // namespace cudafilters
