#include "Testing/Support/real_points.h"

#include "Testing/Support/backend_test.h"

namespace cudafilters::real_points_test {
namespace {

class RealPoints : public BackendTest {
 protected:
  void SetUp() override {
    if (!HasRealSurfaces()) {
      GTEST_SKIP() << "No VTK in this build, or no test data at " << DataPath();
    }
    BackendTest::SetUp();
  }

  Random random{3};
};
ON_BOTH_BACKENDS(RealPoints);

TEST_P(RealPoints, BunnyScansLandWhereStanfordPutThem) {
  for (const auto& [scan, overlap, limit] : {std::tuple{"045", 0.91, 3e-4}, {"315", 0.8, 3e-4}, {"090", 0.45, 1e-3}}) {
    const PointCase bunny = Bunny(scan);
    const AlignmentResult result = bunny.Run({}, context);
    EXPECT_LT(bunny.ErrorOf(result), limit) << scan;
    EXPECT_NEAR(result.inlierShare, overlap, 0.04) << scan;
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  }
}

TEST_P(RealPoints, LungKeypointsCarryTheLandmarks) {
  for (const AlignmentSettings& settings : BothMethods()) {
    const AlignmentResult result = Lung().Run(settings, context);
    EXPECT_LT(Lung::ErrorOf(result), 1.6) << settings.method;
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  }
}

TEST_P(RealPoints, LiverIsFoundAmongOutliersWithAThirdCutAway) {
  const PointCase liver = ClutteredLiver(random, Liver());
  for (const AlignmentSettings& settings : BothMethods()) {
    const AlignmentResult result = liver.Run(settings, context);
    EXPECT_LT(liver.ErrorOf(result), 0.1) << settings.method;
    EXPECT_NEAR(result.moving.inlierShare, 0.7, 0.04);
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  }
}

TEST_P(RealPoints, FiftyNoisyPointsSettleOnTheLiver) {
  const Points liver = Liver();
  for (int trial = 0; trial < 8; ++trial) {
    const PointCase patch = LiverPatch(random, liver);
    for (AlignmentSettings settings : BothMethods()) {
      settings.search = trial == 0;
      EXPECT_LT(patch.ErrorOf(patch.Run(settings, context)), 3) << settings.method << " in trial " << trial;
    }
  }
}

}  // namespace
}  // namespace cudafilters::real_points_test
