#pragma once

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/registration/report.h"

namespace cudafilters {

class RegistrationFixture : public BackendTest {
 protected:
  /// A tenth of the finest voxel that these tests use.
  static constexpr double kTolerance = 0.25;
  /// For half a head or a slab. Across contrasts each edge pulls a little, and only in a whole head do the pulls
  /// cancel.
  static constexpr double kPartialTolerance = 0.75;

  static Geometry FixedGrid() { return CentredGrid({72, 88, 60}, {{2.5, 2.5, 3}}); }
  static Geometry MovingGrid() { return CentredGrid({96, 96, 72}, {{2.6, 2.6, 3.5}}); }
  static Geometry SliceGrid() { return CentredGrid({200, 190, 1}, {{1.3, 1.4, 1}}, 2); }

  RegistrationResult Run(const ImagePair& images) const { return Register(images, settings, {}, context); }

  /// Expects a trusted result within `tolerance` of `truth`.
  RegistrationResult ExpectAligned(const ImagePair& images, const Affine& truth, double tolerance = kTolerance) const {
    RegistrationResult result = Run(images);
    EXPECT_LT(MeanDistance(images.fixed, result.transform, truth), tolerance);
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    EXPECT_EQ(result.backend, GetParam());
    return result;
  }

  RegistrationSettings settings;
  Random random{7};
};

}  // namespace cudafilters
