#include "Testing/Core/deformable_fixture.h"

namespace cudafilters::guidance_test {
namespace {

class Guides : public DeformableFixture {
 protected:
  // A smooth disc shows its outline and nothing of what moves inside it.
  static TestImage Disc() {
    return Generate(SliceGrid(), [](auto, const Vec3& point) { return 100 / (1 + std::exp(Norm(point) - 100)); });
  }

  static TestImage Spots(const std::vector<Vec3>& centres) {
    return Generate(SliceGrid(), [&](auto, const Vec3& point) {
      const auto found =
          std::find_if(centres.begin(), centres.end(), [&](const Vec3& centre) { return Norm(point - centre) < 14; });
      return found == centres.end() ? 0 : 1 + (found - centres.begin());
    });
  }
};
ON_BOTH_BACKENDS(Guides);

TEST_P(Guides, LandmarksChooseAPoseThatTheImagesCannot) {
  const TestImage disc = Disc();
  const Affine truth = random.Pose(130, 0, {}, 2);
  ImagePair images{disc.view(), disc.view()};
  for (const Vec3& point : {Vec3{{60, 0, 0}}, Vec3{{-30, 50, 0}}, Vec3{{-20, -55, 0}}}) {
    images.landmarks.push_back({point, truth(point)});
  }
  settings.transform = TransformModel::Rigid;
  EXPECT_LT(MeanDistance(disc.view(), Run(images).transform, truth), 10);
}

TEST_P(Guides, LandmarksAndLabelsMoveWhatTheImagesDoNotShow) {
  const TestImage disc = Disc();
  const std::vector<Vec3> from{{{-45, 0, 0}}, {{45, 0, 0}}, {{0, 50, 0}}, {{0, -50, 0}}};
  const std::vector<Vec3> to{{{-45, 9, 0}}, {{45, 9, 0}}, {{0, 42, 0}}, {{0, -58, 0}}};
  settings.linear = LinearStage::None;
  ImagePair images{disc.view(), disc.view()};
  const auto miss = [&] { return Distances(TransformPoints(Run(images).chain, from), to).mean; };
  EXPECT_GT(miss(), 7);
  std::transform(from.begin(), from.end(), to.begin(), std::back_inserter(images.landmarks),
                 [](const Vec3& a, const Vec3& b) {
                   return Landmark{a, b};
                 });
  EXPECT_LT(miss(), 2 * SliceGrid().spacing[0]);  // So small a miss is followed only in part.
  images.landmarks.clear();
  const TestImage fixed = Spots(from);
  const TestImage moving = Spots(to);
  const auto dice = [&] { return MeanDice(fixed.view(), moving.view(), Run(images).chain, context); };
  EXPECT_LT(dice(), 0.7);
  images.guideLabels = Channel{fixed.view(), moving.view()};
  EXPECT_GT(dice(), 0.9);
}

TEST_P(Guides, AWronglyPairedLandmarkIsNamedAndSpoilsNothing) {
  const WarpedSubject subject = Slice();
  ImagePair images = subject.pair();
  for (std::size_t index = 0; index < subject.points.size(); index += subject.points.size() / 9) {
    images.landmarks.push_back({subject.points[index], subject.truth[index], Concat("P", images.landmarks.size())});
  }
  const RegistrationResult sound = Run(images);
  EXPECT_EQ(DescribeStrays(sound), "");
  images.landmarks[2].moving = images.landmarks[7].moving;
  const RegistrationResult result = Run(images);
  EXPECT_THAT(DescribeStrays(result), testing::ContainsRegex("over: 'P2' .[0-9]+ mm off.;"));
  EXPECT_LT(subject.Error(result.chain), subject.Error(sound.chain) + 0.1);
  EXPECT_FALSE(result.verdict.Doubtful());
}

TEST_P(Guides, ThoseThatCannotBeUsedAreRefused) {
  const TestImage disc = Disc();
  const auto expectRefusal = [&](std::vector<Landmark> landmarks, const std::optional<Channel>& labels,
                                 const char* words) {
    const ImagePair images{disc.view(), disc.view(), {}, {}, {}, std::move(landmarks), labels};
    EXPECT_THAT([&] { Run(images); }, RefusesWith(words));
  };
  expectRefusal({{{{std::nan(""), 0, 0}}, {}, "apex"}}, {}, "'apex' is not finite");
  expectRefusal({{{{900, 0, 0}}, {}}}, {}, "outside");
  expectRefusal(std::vector<Landmark>(2001), {}, "at most 2000");
  expectRefusal({}, Channel{disc.view(), disc.view()}, "is no label map");
  expectRefusal({}, Channel{Spots({Vec3{}}).view(), Spots({Vec3{{900, 0, 0}}, Vec3{}}).view()}, "no label in common");
}

}  // namespace
}  // namespace cudafilters::guidance_test
