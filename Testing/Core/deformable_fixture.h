#pragma once

#include "Testing/Core/registration_fixture.h"
#include "Testing/Support/warps.h"
#include "core/resampling/transform_points.h"

namespace cudafilters {

/// Unless `alike`, the brighter tissues swap their order, as from T1 to T2.
inline TestImage ContrastScan(const Geometry& grid, bool alike) {
  TestImage image = Head(grid, Contrast::T1);
  const float turn = 0.4F * *std::max_element(image.voxels.begin(), image.voxels.end());
  for (float& value : image.voxels) {
    value = alike || value < turn ? value : turn - 0.6F * (value - turn);
  }
  return image;
}

/// The phantom, and a second scan of it after a known deformation.
struct WarpedSubject {
  WarpedSubject(const Geometry& grid, const Geometry& movingGrid, bool alike, Random& random, double bias = 0.1)
      : waves(random, 80, 3, grid.size[2] == 1 ? 2 : 3),
        fixed(Head(grid, Contrast::T1)),
        moving(Rescan(ContrastScan(movingGrid, alike).view(), waves, bias, 0.01, random)),
        points(BrightPoints(fixed.view(), 7)),
        truth(waves.Origins(points)) {}

  ImagePair pair() const { return {fixed.view(), moving.view()}; }
  double Error(const TransformChain& chain) const { return Distances(TransformPoints(chain, points), truth).mean; }

  Waves waves;
  TestImage fixed;
  TestImage moving;
  std::vector<Vec3> points;
  std::vector<Vec3> truth;
};

class DeformableFixture : public RegistrationFixture {
 protected:
  DeformableFixture() { settings.transform = TransformModel::Deformable; }

  WarpedSubject Slice(bool alike = true) { return {SliceGrid(), SliceGrid(), alike, random}; }

  /// Expects a trusted result that removes at least `share` of the error that the affine map leaves.
  RegistrationResult ExpectRecovered(const WarpedSubject& subject, const ImagePair& images, double share = 0.5) const {
    RegistrationResult result = Run(images);
    EXPECT_GT(subject.Error(result.transform), 1.5);
    EXPECT_LT(subject.Error(result.chain), (1 - share) * subject.Error(result.transform));
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    EXPECT_EQ(result.deformation->foldedShare, 0);
    return result;
  }
};

}  // namespace cudafilters
