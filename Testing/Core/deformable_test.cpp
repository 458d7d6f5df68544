#include "Testing/Core/deformable_fixture.h"
#include "core/deformable/folds.h"
#include "core/registration/conductor.h"
#include "core/registration/limits.h"

namespace cudafilters::deformable_test {
namespace {

class Deformable : public DeformableFixture {};
ON_BOTH_BACKENDS(Deformable);

TEST_P(Deformable, RecoversAWarpOfAnObliqueVolumeAndReportsItTruly) {
  const WarpedSubject subject(random.Grid({72, 72, 72}, 3), MovingGrid(), true, random);
  const RegistrationResult result = ExpectRecovered(subject, subject.pair());
  const DeformationSummary& summary = *result.deformation;
  EXPECT_EQ(result.settings.metric, Metric::LocalCorrelation);

  const Distances back(TransformPoints(result.chain.Then(result.inverse), subject.points), subject.points);
  EXPECT_LT(summary.meanInverseErrorInVoxels, 0.1);
  EXPECT_NEAR(summary.meanInverseError, back.mean, 0.25 * back.mean);
  const TransformChain field = result.chain.Then(Inverse(result.transform));
  const Distances moved(TransformPoints(field, subject.points), subject.points);
  EXPECT_NEAR(summary.meanDisplacement, moved.mean, 0.1 * moved.mean);
  std::vector<float> jacobians(summary.grid.Voxels());
  MapJacobian(field, MutableViewOf(jacobians.data(), summary.grid), context);
  EXPECT_NEAR(summary.leastJacobian, *std::min_element(jacobians.begin(), jacobians.end()), 1e-3);
  EXPECT_NEAR(summary.largestJacobian, *std::max_element(jacobians.begin(), jacobians.end()), 1e-3);
}

TEST_P(Deformable, BothModelsWorkWithinAndAcrossContrasts) {
  for (const bool alike : {true, false}) {
    const WarpedSubject subject = Slice(alike);
    for (const TransformModel model : {TransformModel::Deformable, TransformModel::BSpline}) {
      settings.transform = model;
      const RegistrationResult result = ExpectRecovered(subject, subject.pair(), 0.7);
      EXPECT_EQ(result.settings.metric, alike ? Metric::LocalCorrelation : Metric::GradientFields);
      EXPECT_EQ(result.chain.steps().front().kind,
                model == TransformModel::BSpline ? TransformStep::Kind::BSpline : TransformStep::Kind::Displacement);
    }
  }
}

TEST_P(Deformable, EveryMetricDeforms) {
  // With no bias field, which the last two metrics would take for motion.
  const WarpedSubject subject(SliceGrid(), SliceGrid(), true, random, 0);
  for (const Metric metric :
       {Metric::MutualInformation, Metric::NormalizedMutualInformation, Metric::LocalCorrelation,
        Metric::GradientFields, Metric::Correlation, Metric::MeanSquares, Metric::SelfSimilarity}) {
    settings.metric = metric;
    EXPECT_EQ(ExpectRecovered(subject, subject.pair(), 0.25).settings.metric, metric);
  }
}

TEST_P(Deformable, AnExplicitMetricIsObeyedAndThePlanSaysSo) {
  settings.metric = Metric::LocalCorrelation;
  const RegistrationResult result = Run(Slice(false).pair());
  EXPECT_EQ(result.plan.back().stage, "flow");
  EXPECT_THAT(result.plan.back().metrics, testing::ElementsAre(Metric::LocalCorrelation));
}

// A texture whose inner part, within `halfWidth` of its axis, can slide along its wall.
class SlidingTexture {
 public:
  SlidingTexture(Random& random, double halfWidth) : halfWidth_(halfWidth) {
    for (int wave = 0; wave < 40; ++wave) {
      const Vec3 direction = random.Direction(2);
      const Vec3 frequency = random.Uniform(0.1, 0.5) * direction;
      waves_.emplace_back(frequency, random.Uniform(0, 2 * kPi));
    }
  }

  TestImage Scan(const Geometry& grid, double slide) const {
    return Generate(grid, [&](auto, const Vec3& point) {
      const Vec3 at{{point[0], point[1] - (std::abs(point[0]) < halfWidth_ ? slide : 0), 0}};
      double value = 0;
      for (const auto& [frequency, phase] : waves_) {
        value += std::sin(Dot(frequency, at) + phase);
      }
      return value;
    });
  }

 private:
  double halfWidth_;
  std::vector<std::pair<Vec3, double>> waves_;
};

TEST_P(Deformable, FollowsAnOrganThatSlidesFar) {
  constexpr double kSlide = 30;  // More than any detail is wide.
  const SlidingTexture texture(random, 45);
  settings.linear = LinearStage::None;
  const RegistrationResult result =
      Run({texture.Scan(SliceGrid(), 0).view(), texture.Scan(SliceGrid(), kSlide).view()});
  const std::vector<Vec3> found =
      TransformPoints(result.chain, {{{0, 0, 0}}, {{-10, -30, 0}}, {{65, 0, 0}}, {{-90, 40, 0}}});
  EXPECT_LT(Distances(found, {{{0, kSlide, 0}}, {{-10, kSlide - 30, 0}}, {{65, 0, 0}}, {{-90, 40, 0}}}).largest, 1);
  EXPECT_EQ(Norm(result.transform.offset), 0);
  EXPECT_EQ(result.deformation->foldedShare, 0);
}

TEST_P(Deformable, AThinWallStaysBehindWhenTheLinearMapFollowsTheOrgan) {
  constexpr double kSlide = 45;
  const SlidingTexture texture(random, 90);
  const RegistrationResult result =
      Run({texture.Scan(SliceGrid(), 0).view(), texture.Scan(SliceGrid(), kSlide).view()});
  EXPECT_NEAR(result.transform.offset[1], kSlide, 1);
  // So thin a wall lies wholly in the tail of the ramp that a slide becomes.
  const std::vector<Vec3> found = TransformPoints(result.chain, {{{0, 0, 0}}, {{118, 0, 0}}, {{-118, -40, 0}}});
  EXPECT_LT(Distances(found, {{{0, kSlide, 0}}, {{118, 0, 0}}, {{-118, -40, 0}}}).largest, 0.1 * kSlide);
}

TEST_P(Deformable, CanFollowARigidMap) {
  settings.linear = LinearStage::Rigid;
  const WarpedSubject subject = Slice();
  const Mat3 linear = ExpectRecovered(subject, subject.pair()).transform.linear;
  const Mat3 strain = linear * Transposed(linear) - Mat3{};
  EXPECT_LT(Trace(strain * strain), 1e-24);
  settings.transform = TransformModel::Affine;
  EXPECT_THAT([&] { Run(subject.pair()); }, RefusesWith("The linear stage has no effect"));
}

TEST_P(Deformable, AVolumeOfOneSliceDeformsInItsPlane) {
  Geometry grid = SliceGrid();
  grid.dimension = 3;
  const WarpedSubject subject(grid, grid, true, random);
  for (const TransformModel model : {TransformModel::Deformable, TransformModel::BSpline}) {
    settings.transform = model;
    for (const Vec3& point : TransformPoints(ExpectRecovered(subject, subject.pair()).chain, subject.points)) {
      ASSERT_NEAR(point[2], 0, 1e-9);
    }
  }
}

TEST_P(Deformable, AnImageOntoItselfStaysPut) {
  const TestImage image = Head(SliceGrid(), Contrast::T1);
  const std::vector<Vec3> points = BrightPoints(image.view());
  EXPECT_LT(Distances(TransformPoints(Run({image.view(), image.view()}).chain, points), points).mean,
            0.1 * SliceGrid().spacing[0]);
}

TEST_P(Deformable, UnitsAndOriginsChangeNothing) {
  const WarpedSubject subject = Slice();
  const Affine toTiny{Diagonal({{0.001, 0.001, 1}}), {{1e6, -1e6, 0}}};
  Geometry tiny = SliceGrid();
  tiny.spacing = toTiny.linear * tiny.spacing;
  tiny.origin = toTiny(tiny.origin);
  const RegistrationResult result =
      Run({ViewOf(subject.fixed.voxels.data(), tiny), ViewOf(subject.moving.voxels.data(), tiny)});
  const TransformChain same = TransformChain(toTiny).Then(result.chain).Then(Inverse(toTiny));
  const RegistrationResult usual = Run(subject.pair());
  EXPECT_NEAR(result.deformation->grid.size[0], usual.deformation->grid.size[0], 2);
  // Changing the voxels' last bits moves this answer by 0.15 voxel, because two affine maps fit about equally well.
  EXPECT_LT(Distances(TransformPoints(same, subject.points), TransformPoints(usual.chain, subject.points)).mean,
            0.2 * SliceGrid().spacing[0]);
}

TEST_P(Deformable, AMovingImageInOtherUnitsKeepsTheResolution) {
  const WarpedSubject subject = Slice();
  settings.initial.linear = Diagonal({{10, 10, 1}});
  Geometry large = SliceGrid();
  large.spacing = settings.initial.linear * large.spacing;
  large.origin = settings.initial(large.origin);
  const RegistrationResult result = Run({subject.fixed.view(), ViewOf(subject.moving.voxels.data(), large)});
  EXPECT_LT(result.deformation->grid.spacing[0], 1.5 * SliceGrid().spacing[0]);
  EXPECT_LT(subject.Error(result.chain.Then(Inverse(settings.initial))), 1);
}

TEST_P(Deformable, AStiffBSplineReportsItsTrueInverseError) {
  const WarpedSubject subject = Slice();
  settings.transform = TransformModel::BSpline;
  settings.smoothness = 16;
  const RegistrationResult result = Run(subject.pair());
  const Distances back(TransformPoints(result.chain.Then(result.inverse), subject.points), subject.points);
  EXPECT_NEAR(result.deformation->meanInverseError, back.mean, 0.001);
}

TEST_P(Deformable, MasksAndNaNKeepALesionFromPulling) {
  const auto inLesion = [](const Vec3& point) { return Norm(point - Vec3{{25, 20, 0}}) < 22; };
  const TestImage mask = Generate(SliceGrid(), [&](auto, const Vec3& point) { return !inLesion(point); });
  // One warp's error varies by a tenth with the least change, so these are sums over three.
  double clean = 0;
  double masked = 0;
  for (int round = 0; round < 3; ++round) {
    WarpedSubject subject = Slice();
    clean += subject.Error(Run(subject.pair()).chain);
    const auto paint = [&](const auto& value) {
      subject.fixed = Generate(SliceGrid(), [&](const Index3& at, const Vec3& point) {
        return inLesion(point) ? value(point) : subject.fixed.voxels[Offset(at, DenseStrides(SliceGrid().size))];
      });
    };
    const float brightest = *std::max_element(subject.fixed.voxels.begin(), subject.fixed.voxels.end());
    paint([&](const Vec3& point) { return std::sin(point[0] / 3) > 0 ? brightest : 0; });
    const double error = subject.Error(Run({subject.fixed.view(), subject.moving.view(), mask.view()}).chain);
    masked += error;
    if (round == 0) {
      EXPECT_LT(error, 0.9 * subject.Error(Run(subject.pair()).chain));
      paint([](const Vec3&) { return kNaN; });
      EXPECT_NEAR(subject.Error(Run(subject.pair()).chain), error, 0.01);
    }
  }
  EXPECT_LT(masked, 1.3 * clean);
}

TEST_P(Deformable, AChannelPullsByItsWeight) {
  const WarpedSubject subject = Slice();
  // The main pair says that nothing has moved, and the channel that something has.
  ImagePair images{subject.fixed.view(), subject.fixed.view()};
  images.channels.push_back({subject.fixed.view(), subject.moving.view(), 20});
  const double heavy = subject.Error(Run(images).chain);
  images.channels.front().weight = 0.05;
  EXPECT_LT(heavy, 0.5 * subject.Error(Run(images).chain));
}

TEST_P(Deformable, MoreSmoothnessNarrowsTheJacobian) {
  const WarpedSubject subject = Slice();
  for (const TransformModel model : {TransformModel::Deformable, TransformModel::BSpline}) {
    settings.transform = model;
    double spread = std::numeric_limits<double>::infinity();
    for (const double smoothness : {0.5, 1.0, 4.0, 16.0}) {
      settings.smoothness = smoothness;
      const double next = Run(subject.pair()).deformation->logJacobianSpread;
      EXPECT_LT(next, spread) << model << " at " << smoothness;
      spread = next;
    }
  }
}

// The coarse voxels of a smooth warp blur the moving image more than the fixed one, unless the pyramids allow for it.
TEST_P(Deformable, ASmoothWarpFindsNoChangeOfVolumeInARigidMove) {
  const TestImage fixed = Head(SliceGrid(), Contrast::T1);
  Geometry moved = SliceGrid();
  moved.origin = moved.origin + Vec3{{0.9 * moved.spacing[0], 1.2 * moved.spacing[1], 0}};
  settings.smoothness = 2;
  EXPECT_LT(Run({fixed.view(), Head(moved, Contrast::T1).view()}).deformation->logJacobianSpread, 0.042);
}

// Only noise tells the two scans apart, so every change of volume is invented.
TEST_P(Deformable, EveningTakesOutChangesOfVolumeThatNoiseInvents) {
  const TestImage head = Head(CentredGrid({40, 50, 52}, {{4.5, 4.5, 3.5}}), Contrast::T1);
  const Waves still(random, 80, 0);
  const TestImage fixed = Rescan(head.view(), still, 0, 0.25, random);
  const TestImage moving = Rescan(head.view(), still, 0, 0.25, random);
  settings.linear = LinearStage::None;
  const auto spread = [&](double evening) {
    EngineConstants constants;
    constants.trend.iterations = 0;  // The trend is not evened out.
    constants.search.levels = 0;
    constants.flow.evening = evening;
    return Register({fixed.view(), moving.view()}, settings, {}, context, constants).deformation->logJacobianSpread;
  };
  EXPECT_LT(spread(FlowConstants{}.evening), 0.75 * spread(0));
}

TEST_P(Deformable, InPiecesItEndsWhereItDoesWhole) {
  const Geometry grid = CentredGrid({104, 112, 30}, {{1.8, 1.8, 6}});
  const WarpedSubject subject(grid, grid, true, random);
  settings.linear = LinearStage::None;
  const RegistrationResult whole = Run(subject.pair());
  EngineConstants constants;
  constants.flow.mostVoxels = 2e5;
  const RegistrationResult cut = Register(subject.pair(), settings, {}, context, constants);
  ASSERT_GT(cut.stages.size(), whole.stages.size() + 2);
  for (const auto chain : {&RegistrationResult::chain, &RegistrationResult::inverse}) {
    const Distances apart(TransformPoints(cut.*chain, subject.points), TransformPoints(whole.*chain, subject.points));
    EXPECT_LT(apart.largest, 0.05 * grid.spacing[0]);
  }
  EXPECT_EQ(cut.deformation->foldedShare, 0);
}

TEST_P(Deformable, GivesTheSameBitsWithAnyNumberOfThreads) {
  const Geometry grid = CentredGrid({40, 50, 52}, {{4.5, 4.5, 3.5}});
  for (const bool alike : {true, false}) {
    const WarpedSubject subject(grid, grid, alike, random);
    settings.iterations = 20;
    std::vector<std::vector<float>> warped(2, std::vector<float>(grid.Voxels()));
    for (const int run : {0, 1}) {
      context.threads = 1 + 4 * run;
      Register(subject.pair(), settings, MutableViewOf(warped[run].data(), grid), context);
    }
    EXPECT_EQ(warped[0], warped[1]);
  }
}

TEST_P(Deformable, UnfoldingRemovesEveryFoldAndLeavesTheRestAlone) {
  const Geometry grid = CentredGrid({70, 37, 33}, {{1, 1, 1}});
  const Executor executor(context);
  Field field(executor, grid);
  const TestImage push = Generate(grid, [](auto, const Vec3& p) { return 9 * std::exp(-Dot(p, p) / 20); });
  std::vector<float> values = push.voxels;
  values.resize(3 * values.size());
  const std::vector<float> folded = values;
  const auto leastSlope = [&] {
    float least = 1;
    for (std::int64_t at = 1; at < grid.Voxels(); ++at) {
      least = std::min(least, 1 + values[at] - values[at - 1]);
    }
    return least;
  };
  EXPECT_LT(leastSlope(), -0.5);
  // The second cuts the grid in two, through the fold.
  for (const double mostVoxels : {kMostWholeVoxels, 1.0}) {
    field.values.CopyFrom(folded.data());
    Unfold(executor, field, mostVoxels);
    values = field.values.ToVector();
    EXPECT_GT(leastSlope(), 0);
    const std::int64_t behind = Offset({28, 18, 16}, DenseStrides(grid.size));
    EXPECT_NEAR(values[behind], push.voxels[behind], 0.5);
  }
}

TEST_P(Deformable, ReportsRisingProgressAndStopsWhenCancelled) {
  const WarpedSubject subject = Slice();
  std::vector<double> fractions;
  context.progress = [&](double fraction, const std::string&) { fractions.push_back(fraction); };
  Run(subject.pair());
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.back(), 1);
  fractions = {0};
  context.cancelled = [&] { return fractions.back() > 0.5; };
  EXPECT_THROW(Run(subject.pair()), Cancelled);
}

TEST_P(Deformable, RefusesBadSettingsAndChannels) {
  const WarpedSubject subject = Slice();
  ImagePair images = subject.pair();
  const TestImage flat = Generate(SliceGrid(), [](auto...) { return 3; });
  const TestImage volume = Head(CentredGrid({8, 8, 8}, {{20, 20, 20}}), Contrast::T1);
  const auto expectRefusal = [&](const std::vector<Channel>& channels, const char* words) {
    images.channels = channels;
    EXPECT_THAT([&] { Run(images); }, RefusesWith(words));
  };
  expectRefusal({{images.fixed, images.moving, -1}}, "Channel 2 has the weight -1");
  expectRefusal({{images.fixed, flat.view()}}, "The channel 2 moving image is constant");
  const Geometry far = Moved(SliceGrid(), {{}, {{500, 0, 0}}});
  expectRefusal({{images.fixed, ViewOf(subject.moving.voxels.data(), far)}}, "channel 2 do not overlap");
  expectRefusal({{volume.view(), volume.view()}}, "is 3D but the fixed image is 2D");
  expectRefusal(std::vector<Channel>(8, {images.fixed, images.moving}), "at most 8");
  settings.transform = TransformModel::Affine;
  expectRefusal({{images.fixed, images.moving}}, "choose bspline or deformable");
  settings.smoothness = 0;
  expectRefusal({}, "The smoothness is 0");
}

TEST_P(Deformable, AJobTooLargeIsRefusedBeforeItStartsAndItsCureWorks) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "Only device memory can be capped.";
  }
  const Geometry grid = CentredGrid({180, 220, 180}, {{1, 1, 1}});
  const WarpedSubject subject(grid, grid, true, random);
  const std::size_t needed = DeformationBytes(subject.pair(), settings);
  SetDeviceMemoryLimit(needed * 3 / 4);
  const std::size_t uploaded = QueryBusTraffic().uploadedBytes;
  EXPECT_THAT([&] { Run(subject.pair()); }, testing::ThrowsMessage<OutOfDeviceMemory>(testing::ContainsRegex(
                                                "up to [0-9]+ MB.*raise the smoothness to 1.5")));
  EXPECT_EQ(QueryBusTraffic().uploadedBytes, uploaded);
  settings.smoothness = 1.5;
  EXPECT_NO_THROW(Run(subject.pair()));
  settings.smoothness = 1;
  SetDeviceMemoryLimit(needed);
  EXPECT_NO_THROW(Run(subject.pair()));
  SetDeviceMemoryLimit(0);
}

TEST_P(Deformable, LocalMetricsServeTheLinearStages) {
  settings.transform = TransformModel::Rigid;
  const Affine pose = random.Pose(70, 15);
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  for (const Metric metric : {Metric::LocalCorrelation, Metric::GradientFields, Metric::SelfSimilarity}) {
    settings.metric = metric;
    const TestImage moving = Head(MovingGrid(), metric == Metric::LocalCorrelation ? Contrast::T1 : Contrast::T2, pose);
    EXPECT_EQ(ExpectAligned({fixed.view(), moving.view()}, pose).stages.back().metric, metric);
  }
}

}  // namespace
}  // namespace cudafilters::deformable_test
