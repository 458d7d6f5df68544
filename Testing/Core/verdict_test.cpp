#include "Testing/Core/registration_fixture.h"

namespace cudafilters::verdict_test {
namespace {

class Doubt : public RegistrationFixture {
 protected:
  RegistrationResult ExpectDoubt(const TestImage& fixed, const TestImage& moving, const std::string& reason) const {
    RegistrationResult result = Run({fixed.view(), moving.view()});
    EXPECT_THAT(result.verdict.doubts, testing::Contains(testing::HasSubstr(reason)));
    return result;
  }
};
ON_BOTH_BACKENDS(Doubt);

TEST_P(Doubt, NoiseSharesNoInformation) {
  const TestImage noise = Generate(FixedGrid(), [&](auto...) { return random.Uniform(0, 1); });
  ExpectDoubt(noise, Head(MovingGrid(), Contrast::T1), "almost no information");
}

TEST_P(Doubt, AHeldPoseIsKeptAndJudged) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2);
  settings.iterations = 0;
  ExpectAligned({fixed.view(), moving.view()}, {}, 1e-12);
  settings.initial = random.Pose(0, 20);
  const RegistrationResult result = ExpectDoubt(fixed, moving, "matches better");
  EXPECT_NEAR(result.verdict.evidence.rivalDistance, 20, 0.5);
  EXPECT_EQ(result.transform.offset.entries, settings.initial.offset.entries);
  settings.initial = random.Pose(0, 5);
  ExpectDoubt(fixed, moving, "improves the match");
  settings.transform = TransformModel::Affine;
  settings.initial = random.Pose(0, 8);
  ExpectDoubt(fixed, moving, "improves the match");
  settings.initial = random.Pose(0, 500);
  ExpectDoubt(fixed, moving, "0% of the smaller image overlaps");
}

TEST_P(Doubt, ALocalOptimumWithoutSearchAndAShiftForATurn) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2, {Rotation({{0, 0, 1}}, kPi), {}});
  settings.search = false;
  ExpectDoubt(fixed, moving, "matches better");
  settings.search = true;
  settings.transform = TransformModel::Translation;
  ExpectDoubt(fixed, moving, "matches better");
}

TEST_P(Doubt, ASymmetricShapeKeepsTheHeadersPoseAndNamesItsRival) {
  const auto box = [](const Vec3& shift) {
    return Generate(SliceGrid(), [=](auto, const Vec3& p) {
      return std::abs(p[0] - shift[0]) < 60 && std::abs(p[1] - shift[1]) < 35;
    });
  };
  const Vec3 shift{{3.9, -2.8, 0}};
  const RegistrationResult result = ExpectDoubt(box({}), box(shift), " mm away matches");
  EXPECT_LT(MeanDistance(box({}).view(), result.transform, {{}, shift}), kTolerance);
}

TEST_P(Doubt, StripesDoNotFixThePoseAlongThem) {
  const TestImage stripes = Generate(SliceGrid(), [](auto, const Vec3& p) { return std::sin(p[0] / 9) + p[0] / 100; });
  settings.transform = TransformModel::Translation;
  ExpectDoubt(stripes, stripes, "do not fix the pose");
}

TEST_P(Doubt, AMirroredHeaderAndAWrongSpacingAreNamed) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  TestImage moving = Head(FixedGrid(), Contrast::T2);
  moving.geometry.direction = Diagonal({{1, 1, -1}});
  ExpectDoubt(fixed, moving, "mirror image");
  moving.geometry = FixedGrid();
  moving.geometry.spacing[2] *= 0.8;
  ExpectDoubt(fixed, moving, "a change of scale by 2");
}

TEST_P(Doubt, AnImplausibleStretch) {
  settings.transform = TransformModel::Affine;
  ExpectDoubt(Head(SliceGrid(), Contrast::T1), Head(SliceGrid(), Contrast::T1, {Diagonal({{1.3, 0.75, 1}}), {}}),
              "stretches one direction 1.7 times");
}

}  // namespace
}  // namespace cudafilters::verdict_test
