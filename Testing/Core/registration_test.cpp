#include <future>

#include "Testing/Core/registration_fixture.h"
#include "core/memory/device_memory.h"

namespace cudafilters::registration_test {
namespace {

using Registration = RegistrationFixture;
ON_BOTH_BACKENDS(Registration);

TEST_P(Registration, FindsAnyRigidPoseAcrossContrastsOnObliqueGrids) {
  for (const double degrees : {10, 60, 120, 180}) {
    SCOPED_TRACE(degrees);
    const Affine truth = random.Pose(degrees, 20);
    const TestImage fixed = Head(random.Grid({96, 96, 96}, 2.5), Contrast::T1);
    const TestImage moving = Head(random.Grid({96, 96, 96}, 3), Contrast::T2, truth);
    const RegistrationResult result = ExpectAligned({fixed.view(), moving.view()}, truth);
    const Mat3 strain = result.transform.linear * Transposed(result.transform.linear) - Mat3{};
    EXPECT_LT(Trace(strain * strain), 1e-24);
  }
}

TEST_P(Registration, FindsEachModelIn2DAnd3D) {
  for (const int dimension : {2, 3}) {
    const double depth = dimension == 2 ? 0 : 1;
    const Affine shear{{{Vec3{{1.1, 0.08, 0}}, Vec3{{0, 0.92, 0.05 * depth}}, Vec3{{0, 0, 1}}}}, {}};
    const Affine shrink{Diagonal({{0.75, 0.75, 1 - 0.25 * depth}}), {}};
    const TestImage fixed = Head(dimension == 2 ? SliceGrid() : FixedGrid(), Contrast::T1);
    for (const auto& [model, truth] : std::vector<std::pair<TransformModel, Affine>>{
             {TransformModel::Translation, random.Pose(0, 25, {}, dimension)},
             {TransformModel::Rigid, random.Pose(160, 20, {}, dimension)},
             {TransformModel::Similarity, random.Pose(100, 20, {}, dimension) * shrink},
             {TransformModel::Affine, random.Pose(70, 15, {}, dimension) * shear}}) {
      SCOPED_TRACE(Concat(dimension, "D ", model));
      settings.transform = model;
      const TestImage moving = Head(dimension == 2 ? SliceGrid() : MovingGrid(), Contrast::T2, truth);
      const RegistrationResult result = ExpectAligned({fixed.view(), moving.view()}, truth, 2 * kTolerance);
      const MotionSummary motion = SummarizeMotion(result.transform, {});
      EXPECT_EQ(motion.degrees < 1e-9, model == TransformModel::Translation);
      EXPECT_EQ(std::abs(motion.stretch[0][0] - 1) < 1e-9, model <= TransformModel::Rigid);
      EXPECT_EQ(std::abs(motion.stretch[0][0] - motion.stretch[1][1]) < 1e-9, model <= TransformModel::Similarity);
    }
  }
}

TEST_P(Registration, WorksWithEveryMetric) {
  const Affine truth = random.Pose(75, 15);
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T1, truth);
  for (const Metric metric : {Metric::NormalizedMutualInformation, Metric::Correlation, Metric::MeanSquares}) {
    SCOPED_TRACE(metric);
    settings.metric = metric;
    const RegistrationResult result = ExpectAligned({fixed.view(), moving.view()}, truth);
    EXPECT_EQ(result.stages.back().costs.back() > 0, metric == Metric::MeanSquares);
  }
}

// The two halves of the head move apart, and a mask on either image says which one counts.
TEST_P(Registration, AMaskOnItsOwnGridChoosesThePartToAlign) {
  const Affine left{{}, {{0, 6, 0}}};
  const Affine right{{}, {{0, -6, 0}}};
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const std::array halves{Head(MovingGrid(), Contrast::T2, left), Head(MovingGrid(), Contrast::T2, right)};
  const TestImage moving = Generate(MovingGrid(), [&](const Index3& index, const Vec3& p) {
    return halves[p[0] > 0 ? 0 : 1].voxels[Offset(index, DenseStrides(MovingGrid().size))];
  });
  const Geometry maskGrid = random.Grid({80, 80, 80}, 5);
  const TestImage leftMask = Generate(maskGrid, [](auto, const Vec3& p) { return p[0] > 8 ? 3 : 0; });
  const TestImage rightMask = Generate(maskGrid, [](auto, const Vec3& p) { return p[0] < -8; });
  ExpectAligned({fixed.view(), moving.view(), leftMask.view()}, left, kPartialTolerance);
  ExpectAligned({fixed.view(), moving.view(), std::nullopt, rightMask.view()}, right, kPartialTolerance);
}

TEST_P(Registration, RefinesAnInitialTransformAndKeepsItsScale) {
  const Affine truth = random.Pose(140, 15) * Affine{Diagonal({{1.1, 0.9, 1}}), {}};
  settings.initial = truth * random.Pose(8, 6);
  settings.search = false;
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2, truth);
  const RegistrationResult result = ExpectAligned({fixed.view(), moving.view()}, truth);
  EXPECT_TRUE(result.keptStart);
  EXPECT_NEAR(Determinant(result.transform.linear), 0.99, 1e-12);
}

TEST_P(Registration, FindsASmallFieldOfViewInALargeOneEitherWayRound) {
  const Affine truth = random.Pose(110, 10);
  const TestImage whole = Head(MovingGrid(), Contrast::T2, truth);
  const TestImage part = Head(Moved(CentredGrid({56, 60, 40}, {{2, 2, 2}}), {{}, {{30, -35, 15}}}), Contrast::T1);
  const Affine forwards = ExpectAligned({part.view(), whole.view()}, truth).transform;
  const Affine backwards = Run({whole.view(), part.view()}).transform;
  EXPECT_LT(MeanDistance(part.view(), forwards, Inverse(backwards)), 0.05);
}

TEST_P(Registration, GivesTheSameBitsWhateverTheThreadsAndWhateverElseRuns) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2, random.Pose(100, 20));
  settings.transform = TransformModel::Affine;
  const auto run = [&](int threads) {
    Context own = context;
    own.threads = threads;
    std::vector<float> warped(fixed.voxels.size());
    const Affine map =
        Register({fixed.view(), moving.view()}, settings, MutableViewOf(warped.data(), fixed.geometry), own).transform;
    return std::tuple(map.linear[0].entries, map.linear[1].entries, map.linear[2].entries, map.offset.entries, warped);
  };
  const auto alone = run(1);
  auto other = std::async(std::launch::async, run, 2);
  EXPECT_TRUE(run(7) == alone);
  EXPECT_TRUE(other.get() == alone);
}

TEST_P(Registration, ReportsRisingProgressAndCanBeCancelledAnywhere) {
  const TestImage fixed = Head(SliceGrid(), Contrast::T1);
  const TestImage moving = Head(SliceGrid(), Contrast::T2, random.Pose(30, 5, {}, 2));
  std::vector<double> fractions;
  int polls = 0;
  int allowed = -1;
  context.progress = [&](double fraction, const std::string& /*stage*/) { fractions.push_back(fraction); };
  context.cancelled = [&] { return polls++ == allowed; };
  Run({fixed.view(), moving.view()});
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.front(), 0);
  EXPECT_EQ(fractions.back(), 1);
  for (const int stop : {0, 2, polls / 2, polls - 1}) {
    polls = 0;
    allowed = stop;
    EXPECT_THROW(Run({fixed.view(), moving.view()}), Cancelled);
    EXPECT_EQ(polls, stop + 1);
  }
  EXPECT_EQ(QueryDeviceMemory().liveBytes, 0U);
}

TEST_P(Registration, NamesTheInputThatItCannotUse) {
  const TestImage head = Head(FixedGrid(), Contrast::T1);
  const TestImage zeros = Generate(FixedGrid(), [](auto...) { return 0; });
  const TestImage holes = Generate(FixedGrid(), [](auto...) { return kNaN; });
  const TestImage corner = Generate(FixedGrid(), [](const Index3& index, auto) { return index[0] < 3; });
  const TestImage slice = Head(SliceGrid(), Contrast::T1);
  const TestImage line = Head(CentredGrid({50, 1, 1}, {{3, 3, 3}}), Contrast::T1);
  for (const auto& bad : std::vector<std::pair<ImagePair, std::string>>{
           {{zeros.view(), head.view()}, "fixed image is constant"},
           {{head.view(), zeros.view()}, "moving image is constant"},
           {{head.view(), holes.view()}, "moving image has only NaN"},
           {{head.view(), head.view(), zeros.view()}, "fixed mask is empty"},
           {{head.view(), head.view(), std::nullopt, zeros.view()}, "moving mask is empty"},
           {{head.view(), head.view(), corner.view()}, "constant inside its mask"},
           {{head.view(), head.view(), slice.view()}, "fixed mask is 2D"},
           {{slice.view(), head.view()}, "is 2D but the moving image is 3D"},
           {{line.view(), head.view()}, "one line"}}) {
    EXPECT_THAT([&] { Run(bad.first); }, RefusesWith(bad.second));
  }
  settings.initial.linear[0] = {};
  EXPECT_THAT([&] { Run({head.view(), head.view()}); }, RefusesWith("initial transform is singular"));
}

}  // namespace
}  // namespace cudafilters::registration_test
