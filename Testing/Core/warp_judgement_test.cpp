#include "Testing/Core/deformable_fixture.h"

namespace cudafilters::warp_judgement_test {
namespace {

class WarpJudgement : public DeformableFixture {
 protected:
  WarpJudgement() : subject(Slice()) {}

  // With the roles swapped, the waves themselves are the true warp.
  ImagePair Swapped() const { return {subject.moving.view(), subject.fixed.view()}; }

  RegistrationResult Judge(const TransformChain& warp) {
    settings = {};
    settings.iterations = 0;
    StartFrom(warp, settings);
    return Run(Swapped());
  }

  // The share of the points whose error is within the map, and the mean of the map there.
  std::pair<double, double> Coverage(const RegistrationResult& result) const {
    const std::vector<Vec3> carried = TransformPoints(result.inverse, subject.truth);
    const std::vector<double> bounds = CarriedErrors(result, subject.truth, context);
    double within = 0;
    double sum = 0;
    for (std::size_t index = 0; index < bounds.size(); ++index) {
      within += Norm(carried[index] - subject.points[index]) <= bounds[index] ? 1 : 0;
      sum += bounds[index];
    }
    return {within / static_cast<double>(bounds.size()), sum / static_cast<double>(bounds.size())};
  }

  WarpedSubject subject;
};
ON_BOTH_BACKENDS(WarpJudgement);

TEST_P(WarpJudgement, TrustsATrueWarpAndKeepsItAsItIs) {
  const TransformChain truth = subject.waves.Sampled(SliceGrid());
  const RegistrationResult result = Judge(truth);
  EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  EXPECT_EQ(Distances(TransformPoints(result.chain, subject.truth), TransformPoints(truth, subject.truth)).largest, 0);
  EXPECT_LT(subject.Error(result.inverse), 0.1);
}

TEST_P(WarpJudgement, DoubtsAWarpThatIsThreeVoxelsOff) {
  const TransformChain error = Waves(random, 70, 4.5, 2).Sampled(SliceGrid());
  EXPECT_THAT(Describe(Judge(error.Then(subject.waves.Sampled(SliceGrid()))).verdict),
              testing::HasSubstr("matches better"));
}

TEST_P(WarpJudgement, DoubtsItsOwnWarpWhenThatIsTooStiff) {
  settings.smoothness = 16;
  const TestImage moving = Rescan(subject.fixed.view(), Waves(random, 50, 4.5, 2), 0, 0.01, random);
  EXPECT_THAT(Describe(Run({subject.fixed.view(), moving.view()}).verdict), testing::HasSubstr("matches better"));
}

TEST_P(WarpJudgement, ASplineThatNoFileHoldsComesBackAsAField) {
  const TransformStep sampled = subject.waves.Sampled(SliceGrid()).steps().front();
  const TransformChain linearSpline = TransformChain::BSpline(sampled.field, 1, sampled.owner);
  const RegistrationResult result = Judge(linearSpline);
  EXPECT_EQ(result.chain.steps().front().kind, TransformStep::Kind::Displacement);
  EXPECT_LT(Distances(TransformPoints(result.chain, subject.truth), subject.points).mean, 0.05);
}

TEST_P(WarpJudgement, GoesOnFromAWarpOnlyWithAModelThatDeforms) {
  StartFrom(Waves(random, 70, 2, 2).Sampled(SliceGrid()), settings);
  EXPECT_LT(subject.Error(Run(subject.pair()).chain), 0.5 * subject.Error(TransformChain()));
  settings.transform = TransformModel::Rigid;
  EXPECT_THAT([&] { Run(subject.pair()); }, RefusesWith("not linear"));
}

TEST_P(WarpJudgement, TheBoundRisesWhereAWarpIsWrongAndWhereAnImageHasNoData) {
  const Vec3 wrong{{-35, 0, 0}};
  const Vec3 hidden{{35, 30, 0}};
  const Vec3 right{{30, -40, 0}};
  const Geometry grid = SliceGrid();
  std::vector<double> shifts;
  for (std::int64_t voxel = 0; voxel < grid.Voxels(); ++voxel) {
    const Vec3 point = grid.IndexToPhysical()(ToVec3(IndexAt(voxel, grid.size)));
    shifts.insert(shifts.end(), {5 * std::exp(-Dot(point - wrong, point - wrong) / 500), 0});
  }
  const TestImage holed = Generate(grid, [&](const Index3& voxel, const Vec3& point) {
    return Norm(point - hidden) < 18 ? kNaN : subject.fixed.voxels[Offset(voxel, DenseStrides(grid.size))];
  });
  settings.iterations = 0;
  settings.errorMap = true;
  StartFrom(TransformChain::Displacement({{shifts.data(), PixelType::Float64, DenseStrides(grid.size, 2), 2}, grid}),
            settings);
  const std::vector<double> bounds =
      CarriedErrors(Run({holed.view(), subject.fixed.view()}), {wrong + Vec3{{5, 0, 0}}, hidden, right}, context);
  EXPECT_GT(bounds[0], 5);
  EXPECT_GT(bounds[1], 1.5 * bounds[2]);
  EXPECT_LT(bounds[2], 2);
}

TEST_P(WarpJudgement, TheBoundHoldsMostErrorsAndIsTighterForABetterResult) {
  EXPECT_THAT([&] { CarriedErrors(Run(subject.pair()), {}); }, RefusesWith("no error map"));
  settings.errorMap = true;
  const auto [deformed, tight] = Coverage(Run(subject.pair()));
  settings.transform = TransformModel::Rigid;
  const RegistrationResult rigid = Run(subject.pair());
  const auto [turned, wide] = Coverage(rigid);
  EXPECT_GT(deformed, 0.85);
  EXPECT_GT(turned, 0.85);
  EXPECT_LT(tight, wide);
  EXPECT_LT(wide, 2.5 * subject.Error(rigid.chain));
  EXPECT_NEAR(rigid.errorMap->mean, wide, 0.25 * wide);
  EXPECT_FALSE(rigid.deformation);
}

}  // namespace
}  // namespace cudafilters::warp_judgement_test
