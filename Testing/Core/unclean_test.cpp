#include <nlohmann/json.hpp>

#include "Testing/Core/registration_fixture.h"
#include "Testing/Support/insults.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::unclean_test {
namespace {

class UncleanScans : public RegistrationFixture {
 protected:
  static Geometry CoarseGrid() { return CentredGrid({60, 72, 56}, {{3, 3, 3.2}}); }

  // Expects a trusted result within `voxels` of the truth.
  RegistrationResult ExpectRight(const InsultedPair& pair, double voxels) const {
    RegistrationResult result = Run(pair.images());
    const std::vector<Vec3> points = pair.Points();
    EXPECT_LT(pair.VoxelsApart(TransformPoints(result.chain, points), pair.Truth(points)), voxels);
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    return result;
  }

  static InsultedPair Pair(const Geometry& grid, Contrast contrast, bool warped, Insult insult) {
    InsultedPair pair(Head(grid, Contrast::T1), Head(grid, contrast), warped, 3);
    pair.Add(insult, 1);
    return pair;
  }
};
ON_BOTH_BACKENDS(UncleanScans);

constexpr std::array kInsults{Insult::Shading, Insult::Wedges, Insult::Cylinder, Insult::Stripping, Insult::Mask};

TEST_P(UncleanScans, NoInsultMovesAPoseAcrossContrasts) {
  for (const Insult insult : kInsults) {
    SCOPED_TRACE(insult);
    ExpectRight(Pair(CoarseGrid(), Contrast::T2, false, insult), 0.33);
  }
}

TEST_P(UncleanScans, NoInsultInventsAWarp) {
  settings.transform = TransformModel::Deformable;
  for (const Insult insult : kInsults) {
    SCOPED_TRACE(insult);
    ExpectRight(Pair(SliceGrid(), Contrast::T1, true, insult), 1);
  }
}

TEST_P(UncleanScans, AStrippedBrainIsNotStretchedOverAHeadAndTheReportSaysWhatWasLeftOut) {
  settings.transform = TransformModel::Affine;
  const RegistrationResult result = ExpectRight(Pair(CoarseGrid(), Contrast::T1, false, Insult::Stripping), 0.25);
  const auto report = nlohmann::json::parse(ReportJson(result));
  const bool fixedIsStripped = result.fixed.missingVoxels > 0;
  const auto& leftOut = report.at(fixedIsStripped ? "fixed" : "moving").at("left_out");
  EXPECT_EQ(leftOut.at("kind"), "stripped");
  EXPECT_GT(leftOut.at("voxels"), CoarseGrid().Voxels() / 2);
  EXPECT_TRUE(report.at(fixedIsStripped ? "moving" : "fixed").at("left_out").is_null());
}

TEST_P(UncleanScans, AFarConstantForTheBackgroundLeavesTheTissueItsContrast) {
  settings.transform = TransformModel::Deformable;
  const TestImage fixed = Head(SliceGrid(), Contrast::T1);
  const Waves waves(random, 80, 3, 2);
  TestImage moving = Rescan(fixed.view(), waves, 0, 0, random);
  std::replace_if(
      moving.voxels.begin(), moving.voxels.end(), [](float value) { return value < 30; }, -1e6F);
  // The threshold moves the outline itself.
  std::vector<Vec3> points = BrightPoints(fixed.view(), 7);
  points.erase(std::remove_if(points.begin(), points.end(), [](const Vec3& p) { return Norm(p) > 60; }), points.end());
  EXPECT_LT(Distances(TransformPoints(Run({fixed.view(), moving.view()}).chain, points), waves.Origins(points)).mean,
            0.5 * SliceGrid().spacing[0]);
}

TEST_P(UncleanScans, ACoarseBrainStaysPutInItsOwnHead) {
  settings.transform = TransformModel::Deformable;
  const TestImage head = Head(CoarseGrid(), Contrast::T1);
  const TestImage brain = Generate(CoarseGrid(), [&](const Index3& voxel, const Vec3& p) {
    return std::hypot(p[0] * (1 - p[1] / 900) / 74, p[1] / 94, p[2] / 74) < 0.83 && p[2] > -42 - 0.3 * p[1]
               ? head.voxels[Offset(voxel, DenseStrides(CoarseGrid().size))]
               : 0;
  });
  const std::vector<Vec3> points = BrightPoints(brain.view(), 7);
  const RegistrationResult result = Run({brain.view(), head.view()});
  EXPECT_THAT(ReportJson(result), testing::HasSubstr("stripping"));
  EXPECT_LT(Distances(TransformPoints(result.chain, points), points).percentile95, 0.5 * CoarseGrid().spacing[0]);
}

TEST_P(UncleanScans, ABrainsSurfaceIsCarriedToTheHeadButACylindersRimIsNot) {
  settings.transform = TransformModel::Deformable;
  const auto strips = [](const RegistrationResult& result) {
    return std::any_of(result.plan.begin(), result.plan.end(),
                       [](const PlanStep& step) { return step.stage == "stripping"; });
  };
  const TestImage whole = Head(SliceGrid(), Contrast::T1);
  const TestImage brain = Generate(SliceGrid(), [&](const Index3& voxel, const Vec3& p) {
    return std::hypot(p[0] * (1 - p[1] / 900) / 74, p[1] / 94) < 0.83
               ? whole.voxels[Offset(voxel, DenseStrides(SliceGrid().size))]
               : 0;
  });
  const Waves waves(random, 80, 3, 2);
  const TestImage head = Rescan(whole.view(), waves, 0.1, 0.01, random);
  const std::vector<Vec3> inBrain = BrightPoints(brain.view(), 7);
  const std::vector<Vec3> inHead = waves.Origins(inBrain);
  const RegistrationResult onto = Run({brain.view(), head.view()});
  const RegistrationResult back = Run({head.view(), brain.view()});
  EXPECT_TRUE(strips(onto) && strips(back));
  EXPECT_LT(Distances(TransformPoints(onto.chain, inBrain), inHead).mean, 0.5 * SliceGrid().spacing[0]);
  EXPECT_LT(Distances(TransformPoints(back.chain, inHead), inBrain).mean, 0.5 * SliceGrid().spacing[0]);

  const RegistrationResult cone = Run(Pair(SliceGrid(), Contrast::T1, true, Insult::Cylinder).images());
  EXPECT_GT(cone.fixed.missingVoxels + cone.moving.missingVoxels, 0);
  EXPECT_FALSE(strips(cone));
}

TEST_P(UncleanScans, AnOutlineThatBothHaveCountsWhateverTheirSizes) {
  settings.transform = TransformModel::Similarity;
  const Affine shrink{Diagonal({{0.8, 0.8, 0.8}}), {}};
  const RegistrationResult result =
      ExpectAligned({Head(CoarseGrid(), Contrast::T1).view(), Head(CoarseGrid(), Contrast::T1, shrink).view()}, shrink,
                    2 * kTolerance);
  EXPECT_EQ(result.fixed.missingVoxels + result.moving.missingVoxels, 0);
}

TEST_P(UncleanScans, APlaneThatCutsAHeadIsFoundThoughItsAirIsBlankToo) {
  const Vec3 normal = Normalized({{0.2, -0.3, 1}});
  const TestImage whole = Head(CoarseGrid(), Contrast::T1);
  std::int64_t beyond = 0;
  const TestImage cut = Generate(CoarseGrid(), [&](const Index3& voxel, const Vec3& point) {
    beyond += Dot(normal, point) > 30 ? 1 : 0;
    return Dot(normal, point) > 30 ? 0 : whole.voxels[Offset(voxel, DenseStrides(CoarseGrid().size))];
  });
  const RegistrationResult result = ExpectAligned({cut.view(), whole.view()}, {});
  EXPECT_EQ(result.fixed.blank.kind, Blank::Kind::Cut);
  const std::int64_t slice = CoarseGrid().size[0] * CoarseGrid().size[1];
  EXPECT_NEAR(result.fixed.missingVoxels, beyond + slice, slice);
}

TEST_P(UncleanScans, AFaceIsNotCrushedIntoTheGapThatDefacingLeaves) {
  settings.transform = TransformModel::Deformable;
  const TestImage whole = Head(CoarseGrid(), Contrast::T1);
  const std::vector<Vec3> points = BrightPoints(whole.view(), 7);
  for (const bool curved : {false, true}) {
    const TestImage defaced = Generate(CoarseGrid(), [&](const Index3& voxel, const Vec3& point) {
      const bool gone = curved ? Norm(point - Vec3{{0, -85, -45}}) < 62 : point[1] < -30 && point[2] < 0;
      return gone ? 0 : whole.voxels[Offset(voxel, DenseStrides(CoarseGrid().size))];
    });
    const RegistrationResult result = Run({defaced.view(), whole.view()});
    EXPECT_EQ(result.fixed.blank.kind, Blank::Kind::Cut) << curved;
    EXPECT_EQ(result.moving.missingVoxels, 0);
    EXPECT_LT(Distances(TransformPoints(result.chain, points), points).percentile95, CoarseGrid().spacing[0]) << curved;
  }
}

TEST_P(UncleanScans, ARoundOrShrunkenShapeIsNoCut) {
  const auto shape = [&](const Vec3& centre, double lobe) {
    return Generate(SliceGrid(), [&](auto, const Vec3& point) {
      const Vec3 at = point - centre;
      const bool inside = Norm(at) < 65 || (at[0] > 0 && std::hypot(at[0] / lobe, at[1] / 40) < 1);
      return inside ? (100 + random.Uniform(-7, 7)) * (1 + at[0] / 300) : 0;
    });
  };
  const RegistrationResult moved = Run({shape({}, 1).view(), shape({{6, -5, 0}}, 1).view()});
  EXPECT_LT(Norm(moved.transform(Vec3{}) - Vec3{{6, -5, 0}}), 0.5);
  settings.transform = TransformModel::Deformable;
  settings.search = false;
  const RegistrationResult shrunken = Run({shape({}, 92).view(), shape({}, 68).view()});
  EXPECT_EQ(shrunken.moving.blank.kind, Blank::Kind::Background);
  EXPECT_NEAR(TransformPoints(shrunken.chain, {{{92, 0, 0}}}).front()[0], 68, 3);
}

// The rims would match best if nothing had moved.
TEST_P(UncleanScans, TwoScansWithOneCircularFieldOfViewAreAlignedByWhatIsInIt) {
  const Affine truth = random.Pose(5, 14);
  // A whole circle off the middle of the grid, and an arc about the middle that cuts the side of a head.
  for (const bool whole : {true, false}) {
    const Vec3 centre = whole ? Vec3{{8, -5, 0}} : Vec3{};
    const double radius = whole ? 45 : 85;
    const Affine aside{{}, {{whole ? 0.0 : 50.0, 0, 0}}};
    const auto scan = [&](const Affine& pose) {
      const TestImage head = Head(CoarseGrid(), Contrast::T1, pose * aside);
      return Generate(CoarseGrid(), [&](const Index3& voxel, const Vec3& point) {
        const bool seen = std::hypot(point[0] - centre[0], point[1] - centre[1]) < radius;
        return seen ? head.voxels[Offset(voxel, DenseStrides(CoarseGrid().size))] : 0;
      });
    };
    const RegistrationResult result = ExpectAligned({scan({}).view(), scan(truth).view()}, truth);
    EXPECT_EQ(result.fixed.blank.kind, Blank::Kind::Cut) << radius;
  }
}

TEST_P(UncleanScans, TwoScansUnderOneMaskAreAlignedByWhatIsInIt) {
  const Affine truth = random.Pose(4, 9);
  const auto scan = [&](const Affine& pose, const Vec3& radii) {
    const TestImage head = Head(CoarseGrid(), Contrast::T1, pose);
    return Generate(CoarseGrid(), [&](const Index3& voxel, const Vec3& point) {
      const bool seen = Norm(Inverse(Diagonal(radii)) * point) < 1;
      return seen ? head.voxels[Offset(voxel, DenseStrides(CoarseGrid().size))] : 0;
    });
  };
  const Affine aside{{}, {{-12, -10, 0}}};
  const Vec3 wide{{48, 66, 44}};
  EXPECT_TRUE(
      ExpectAligned({scan(aside, wide).view(), scan(truth * aside, wide).view()}, truth).fixed.blank.AllMissing());

  // The middle of this head is so symmetric as to leave a doubt, which is no reason to follow the rim.
  const Vec3 narrow{{38, 55, 42}};
  const TestImage middle = scan({}, narrow);
  EXPECT_LT(MeanDistance(middle.view(), Run({middle.view(), scan(truth, narrow).view()}).transform, truth),
            0.5 * CoarseGrid().spacing[0]);

  // An outline that moves with the subject stays in.
  const Affine nudge{{}, {{1, 0, 0}}};
  EXPECT_EQ(Run({Head(CoarseGrid(), Contrast::T1).view(), Head(CoarseGrid(), Contrast::T1, nudge).view()})
                .fixed.missingVoxels,
            0);
}

TEST_P(UncleanScans, AStillSubjectKeepsItsOutline) {
  settings.transform = TransformModel::Deformable;
  const TestImage head = Head(SliceGrid(), Contrast::T1);
  TestImage dented = Generate(SliceGrid(), [&](const Index3& voxel, const Vec3& point) {
    return Norm(point - Vec3{{76, 0, 0}}) < 6 ? 0 : head.voxels[Offset(voxel, DenseStrides(SliceGrid().size))];
  });
  EXPECT_EQ(Run({head.view(), dented.view()}).fixed.missingVoxels, 0);
}

TEST_P(UncleanScans, PaddingCostsAThinStackNoSlice) {
  const Geometry padded = CentredGrid({60, 72, 14}, {{3, 3, 8}});
  const Geometry stack = CentredGrid({60, 72, 6}, {{3, 3, 8}});
  const TestImage head = Head(padded, Contrast::T1);
  const TestImage moving = Generate(padded, [&](const Index3& voxel, const Vec3& point) {
    return std::abs(point[2]) > 24 ? 0 : head.voxels[Offset(voxel, DenseStrides(padded.size))] + random.Uniform(1, 2);
  });
  EXPECT_EQ(Run({Head(stack, Contrast::T1).view(), moving.view()}).moving.missingVoxels,
            padded.Voxels() - stack.Voxels());

  // Without air the faces are cuts, and the tissue that the other scan has beyond them does not make them a lone
  // outline.
  settings.transform = TransformModel::Affine;
  const RegistrationResult filled = Run({head.view(), Crop(moving.view(), {15, 16, 0}, {30, 40, 14})});
  EXPECT_EQ(filled.moving.blank.kind, Blank::Kind::Cut);
  EXPECT_EQ(filled.moving.missingVoxels, 30 * 40 * 8);
}

TEST_P(UncleanScans, NoiseDoesNotPushScansOnOneGridApart) {
  const Geometry grid = CentredGrid({60, 72, 60}, {{3, 3, 3}});
  const Waves still(random, 100, 0);
  const auto scan = [&](Contrast contrast) { return Rescan(Head(grid, contrast).view(), still, 0, 0.05, random); };
  const TestImage fixed = scan(Contrast::T1);
  ExpectAligned({fixed.view(), scan(Contrast::T2).view()}, {});
}

}  // namespace
}  // namespace cudafilters::unclean_test
