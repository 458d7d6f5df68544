#include "Testing/CLI/stock_files.h"
#include "Testing/Support/backend_test.h"
#include "Testing/Support/insults.h"
#include "Testing/Support/real_pairs.h"
#include "core/motion/stabilize.h"
#include "core/registration/report.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::real_scans_test {
namespace {

class RealScans : public BackendTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(DataPath("head"))) {
      GTEST_SKIP() << "No test data at " << DataPath();
    }
    BackendTest::SetUp();
  }

  static TestImage Scan(const std::string& name) { return StockRead(DataPath(name + ".nii.gz")); }

  // Moves the moving image by its header, registers it, and takes that motion out of the answer again.
  RegistrationResult FromPose(const TestImage& fixed, const TestImage& moving, double degrees, double distance) {
    const Affine motion = random.Pose(degrees, distance, moving.geometry.Centre());
    RegistrationResult result =
        Register({fixed.view(), ViewOf(moving.voxels.data(), Moved(moving.geometry, motion))}, settings, {}, context);
    result.transform = Inverse(motion) * result.transform;
    return result;
  }

  double Dice(const TestImage& fixed, const TestImage& moving, const TransformChain& transform) const {
    return MeanDice(fixed.view(), moving.view(), transform, context);
  }

  // Subjects have no true pose. Each start has to lead to one answer, which overlaps the experts' labels well.
  void ExpectSubjectsAlign(const std::string& folder, const std::array<std::string, 3>& names, double leastDice) {
    settings.transform = TransformModel::Affine;
    for (const auto& [a, b] : {std::pair(0, 1), std::pair(0, 2), std::pair(1, 2)}) {
      SCOPED_TRACE(names[a] + " and " + names[b]);
      const TestImage fixed = Scan(folder + names[a]);
      const TestImage moving = Scan(folder + names[b]);
      const Affine answer = ExpectOneAnswer(fixed, moving, 0.25);
      const TestImage fixedLabels = Scan(folder + names[a] + "_labels");
      const TestImage movingLabels = Scan(folder + names[b] + "_labels");
      const double dice = Dice(fixedLabels, movingLabels, answer);
      std::cout << "Dice " << dice << ", from " << Dice(fixedLabels, movingLabels, {}) << '\n';
      EXPECT_GT(dice, leastDice);
    }
  }

  Affine ExpectOneAnswer(const TestImage& fixed, const TestImage& moving, double tolerance) {
    const RegistrationResult first = FromPose(fixed, moving, 0, 0);
    EXPECT_FALSE(first.verdict.Doubtful()) << Describe(first.verdict);
    for (const double degrees : {70, 125, 180}) {
      const RegistrationResult result = FromPose(fixed, moving, degrees, 50);
      EXPECT_LT(MeanDistance(fixed.view(), result.transform, first.transform), tolerance) << degrees << " degrees";
      EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    }
    return first.transform;
  }

  Random random{23};
  RegistrationSettings settings;
};
ON_BOTH_BACKENDS(RealScans);

TEST_P(RealScans, FlairOntoT1FromTwentyPoses) {
  const TestImage t1 = Scan("head/t1");
  const TestImage flair = Scan("head/flair");
  std::vector<Affine> answers;
  double worst = 0;
  for (int pose = 1; pose <= 20; ++pose) {
    const RegistrationResult result = FromPose(t1, flair, 9.0 * pose, pose % 2 == 0 ? 50 : random.Uniform(0, 50));
    answers.push_back(result.transform);
    worst = std::max(worst, MeanDistance(t1.view(), result.transform, {}));
    EXPECT_LT(MeanDistance(t1.view(), result.transform, answers.front()), 0.05) << "pose " << pose;
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  }
  std::cout << "Largest error " << worst << " mm\n";
  EXPECT_LT(worst, 0.4);
}

TEST_P(RealScans, StockItkReproducesTheCommandsWarpedHead) {
  const TemporaryFolder folder;
  const std::string t1 = DataPath("head/t1.nii.gz");
  TestImage flair = Scan("head/flair");
  flair.geometry = Moved(flair.geometry, random.Pose(100, 40));
  StockWrite(flair, folder / "flair.nii", true);
  const Outcome outcome = Execute(
      {CommandPath(), "register", t1, folder / "flair.nii", "-o", folder / "out", "--backend", NameOf(GetParam())});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LE(StockWarpDifference(t1, folder / "flair.nii", folder / "out"), 0.5 + 1e-6);
}

TEST_P(RealScans, ALaterVisitAlignsFromAnyPose) {
  const TestImage t1 = Scan("head/t1");
  const TestImage later = Scan("head/t1_later");
  const Affine answer = ExpectOneAnswer(t1, later, 0.1);
  // FLAIR lies where T1 does, so it has to find the same pose, within 0.4 mm for each of the two answers.
  EXPECT_LT(MeanDistance(t1.view(), FromPose(Scan("head/flair"), later, 0, 0).transform, answer), 0.8);
}

TEST_P(RealScans, BrainsOfDifferentSubjects) {
  ExpectSubjectsAlign("brains/", {"01", "03", "04"}, 0.55);
}

TEST_P(RealScans, HippocampiOfDifferentSubjects) {
  ExpectSubjectsAlign("hippocampus/", {"001", "003", "004"}, 0.65);
}

TEST_P(RealScans, HippocampiDeformOntoEachOther) {
  settings.transform = TransformModel::Deformable;
  double dice = 0;
  for (const auto& [a, b] : {std::pair("001", "003"), std::pair("001", "004"), std::pair("003", "004")}) {
    const auto scan = [](const char* subject, const char* kind) { return Scan(Concat("hippocampus/", subject, kind)); };
    const RegistrationResult result = Register({scan(a, "").view(), scan(b, "").view()}, settings, {}, context);
    dice += Dice(scan(a, "_labels"), scan(b, "_labels"), result.chain) / 3;
    EXPECT_EQ(result.deformation->foldedShare, 0);
    EXPECT_LT(result.deformation->meanInverseErrorInVoxels, 0.1);
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
  }
  EXPECT_GT(dice, 0.785);
}

TEST_P(RealScans, ABrainDeformsOntoAnother) {
  settings.transform = TransformModel::Deformable;
  const RegistrationResult result =
      Register({Scan("brains/03").view(), Scan("brains/04").view()}, settings, {}, context);
  EXPECT_GT(Dice(Scan("brains/03_labels"), Scan("brains/04_labels"), result.chain), 0.812);
  EXPECT_EQ(result.deformation->foldedShare, 0);
  EXPECT_LT(result.deformation->meanInverseErrorInVoxels, 0.1);
  const Geometry& grid = result.deformation->inverseGrid;
  std::vector<float> jacobians(grid.Voxels());
  MapJacobian(TransformChain(result.transform).Then(result.inverse), MutableViewOf(jacobians.data(), grid), context);
  EXPECT_GT(*std::min_element(jacobians.begin(), jacobians.end()), 0);
}

// One pair of each kind. A floor lies between what the affine map gives and what the deformation does.
TEST_P(RealScans, APairOfEachKindDeforms) {
  const std::map<std::string, double> floors{{"liver_s19_1_6", 1.8}, {"lung_elastix", 1.55},     {"btcv_27_09", 0.6},
                                             {"chaos_34_36", 0.8},   {"openkbp_54_59", 0.68},    {"acdc_p041", 0.84},
                                             {"mscmr_p2", 0.79},     {"oasis_0456_0455", 0.815}, {"histo_kidney", 6}};
  settings.transform = TransformModel::Deformable;
  std::size_t tried = 0;
  for (const RealPair& pair : RealPair::All()) {
    if (const auto floor = floors.find(pair.name); floor != floors.end()) {
      const RegistrationResult result =
          Register({RealPair::Read(pair.fixed).view(), RealPair::Read(pair.moving).view()}, settings, {}, context);
      const double score = pair.Score(result.chain, context);
      EXPECT_TRUE(pair.HasLabels() ? score > floor->second : score < floor->second) << pair.name << ": " << score;
      EXPECT_EQ(result.deformation->foldedShare, 0) << pair.name;
      EXPECT_FALSE(result.verdict.Doubtful()) << pair.name << ": " << Describe(result.verdict);
      ++tried;
    }
  }
  EXPECT_EQ(tried, floors.size());
}

TEST_P(RealScans, TheLastBitDoesNotChangeTheErrorOnStainedSections) {
  const std::vector<RealPair> pairs = RealPair::All();
  const RealPair pair = *std::find_if(pairs.begin(), pairs.end(), [](auto& one) { return one.name == "histo_lesion"; });
  const TestImage fixed = RealScan("pairs/" + pair.fixed);
  TestImage moving = RealScan("pairs/" + pair.moving);
  settings.transform = TransformModel::Deformable;
  const auto error = [&] { return pair.Score(Register({fixed.view(), moving.view()}, settings, {}, context).chain); };
  const double first = error();
  moving = WithLastBitsChanged(moving, random);
  EXPECT_NEAR(error(), first, 0.1);
}

TEST_P(RealScans, FatAtTheRimOfANoisyConeBeamStaysPut) {
  TestImage whole = RealScan("pairs/abdomen_ct/s09.nii.gz", 3);
  const Geometry& grid = whole.geometry;
  const auto radius = [&](const Vec3& p) { return std::hypot(p[0] - grid.Centre()[0], p[1] - grid.Centre()[1]); };
  std::vector<Vec3> points;
  const TestImage cone = Generate(grid, [&](const Index3& voxel, const Vec3& point) {
    float& value = whole.voxels[Offset(voxel, DenseStrides(grid.size))];
    value = value > -120 ? value : -1000;  // The published scan is clipped at -125.
    if (radius(point) < 130 && value > -1000) {
      points.push_back(point);
    }
    return radius(point) < 130 ? value + random.Uniform(-35, 35) : -1000;
  });
  settings.transform = TransformModel::Deformable;
  const RegistrationResult result = Register({cone.view(), whole.view()}, settings, {}, context);
  EXPECT_LT(Distances(TransformPoints(result.chain, points, context), points).percentile95, grid.spacing[0]);
}

TEST_P(RealScans, SkinStaysPutWhereOnlyOneScanShowsTheAirAboutIt) {
  const TestImage clipped = RealScan("pairs/abdomen_ct/s09.nii.gz", 4);
  const auto withAir = [&](float air, double noise) {
    return Generate(clipped.geometry, [&](const Index3& voxel, const Vec3& /*point*/) {
      const float value = clipped.voxels[Offset(voxel, DenseStrides(clipped.geometry.size))];
      return value > -120 ? value + random.Uniform(-35, 35) : air + random.Uniform(0, noise);
    });
  };
  const TestImage whole = withAir(-1000, 30);
  const TestImage body = withAir(kNaN, 0);
  const std::vector<Vec3> points = BrightPoints(whole.view(), 7);
  settings.transform = TransformModel::Deformable;
  for (const auto& [fixed, moving] : {std::pair(&whole, &body), std::pair(&body, &whole)}) {
    const RegistrationResult result = Register({fixed->view(), moving->view()}, settings, {}, context);
    EXPECT_LT(Distances(TransformPoints(result.chain, points, context), points).percentile95,
              whole.geometry.spacing[0]);
  }
}

// The affine map follows the liver, so the wall has to move back by 30 mm.
TEST_P(RealScans, ABodyWallSlidesBackBesideTheRimOfARoundField) {
  const TestImage whole = RealScan("pairs/liver/s18_exhale.nii.gz");
  const Vec3 last = ToVec3(whole.geometry.size) - Vec3{{1, 1, 1}};
  const TestImage round = Generate(whole.geometry, [&](const Index3& voxel, const Vec3& /*point*/) {
    const Vec3 part = Inverse(Diagonal(last)) * ToVec3(voxel);
    return std::hypot(part[0] - 0.5, part[1] - 0.5) < 0.5
               ? whole.voxels[Offset(voxel, DenseStrides(whole.geometry.size))]
               : 0;
  });
  settings.transform = TransformModel::Deformable;
  const RegistrationResult result =
      Register({round.view(), RealScan("pairs/liver/s18_inhale_3_10.nii.gz").view()}, settings, {}, context);
  const std::vector<Vec3> found =
      TransformPoints(result.chain, RealPair::Points("liver/s18_exhale_landmarks.csv"), context);
  EXPECT_LT(Distances(found, RealPair::Points("liver/s18_inhale_3_10_landmarks.csv")).mean, 3);
}

TEST_P(RealScans, ABodyWithoutItsAirOverlapsTheScanThatItCameFrom) {
  const TestImage whole = RealScan("pairs/neck_ct/pt2.nii.gz");
  TestImage body = whole;
  const float air = *std::min_element(whole.voxels.begin(), whole.voxels.end());
  std::replace(body.voxels.begin(), body.voxels.end(), air, std::numeric_limits<float>::quiet_NaN());
  const RegistrationResult result = Register({whole.view(), body.view()}, settings, {}, context);
  EXPECT_GT(result.verdict.evidence.overlap, 0.8);
  EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
}

// No affine map fits this pair everywhere, so its cost has a long plateau.
TEST_P(RealScans, TheLastBitDoesNotDecideALungsAffineMap) {
  const TestImage fixed = RealScan("pairs/lung/baseline.nii.gz");
  const TestImage moving = RealScan("pairs/lung/followup.nii.gz");
  settings.transform = TransformModel::Affine;
  const auto carried = [&](const TestImage& image) {
    return TransformPoints(Register({fixed.view(), image.view()}, settings, {}, context).chain,
                           RealPair::Points("lung/baseline_landmarks.csv"), context);
  };
  const std::vector<Vec3> first = carried(moving);
  for (int round = 0; round < 2; ++round) {
    EXPECT_LT(Distances(carried(WithLastBitsChanged(moving, random)), first).mean, 0.1);
  }
}

TEST_P(RealScans, AHeadAlignsUnderEachInsult) {
  const TestImage t1 = RealScan("head/t1.nii.gz", 2.5);
  const TestImage flair = RealScan("head/flair.nii.gz", 2.5);
  for (const Insult insult : {Insult::Shading, Insult::Wedges, Insult::Cylinder, Insult::Stripping, Insult::Mask}) {
    InsultedPair pair(t1, flair, false, static_cast<unsigned>(insult));
    pair.Add(insult, 1);
    const RegistrationResult result = Register(pair.images(), settings, {}, context);
    EXPECT_LT(pair.VoxelsApart(TransformPoints(result.chain, pair.Points()), pair.Truth(pair.Points())), 0.5) << insult;
    EXPECT_FALSE(result.verdict.Doubtful()) << insult << ": " << Describe(result.verdict);
  }
}

// The ventricles of the two lie in the same slices of 3 mm. Least squares puts them 3.7 mm apart.
TEST_P(RealScans, AnUnweightedVolumeStaysWithItsDiffusionSeries) {
  std::vector<float> voxels;
  Geometry grid;
  for (const int volume : {0, 1}) {
    const TestImage scan = StockReadVolume(DataPath("ordinary/more/dwi_b0_b2500.nii.gz"), volume);
    voxels.insert(voxels.end(), scan.voxels.begin(), scan.voxels.end());
    grid = scan.geometry;
  }
  const StabilizeResult result = Stabilize(SeriesOf(ViewOf(voxels.data(), grid), 2), {}, {}, context);
  EXPECT_LT(std::abs(result.volumes[0].translation[2]), 1.5);
  EXPECT_FALSE(result.Doubtful());
}

TEST_P(RealScans, WarpedFlairDeformsBackOntoT1) {
  settings.transform = TransformModel::Deformable;
  const TestImage t1 = Scan("head/t1");
  const Waves waves(random, 60, 5);
  const RegistrationResult result =
      Register({t1.view(), Rescan(Scan("head/flair").view(), waves, 0, 0, random).view()}, settings, {}, context);
  const std::vector<Vec3> points = BrightPoints(t1.view(), 41);
  EXPECT_EQ(result.settings.metric, Metric::GradientFields);
  EXPECT_GT(Distances(TransformPoints(result.transform, points), waves.Origins(points)).mean, 3);
  EXPECT_LT(Distances(TransformPoints(result.chain, points), waves.Origins(points)).mean, 1.5);
  EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
}

// The scanner sees a cylinder of half the CT's width, with cupping and noise, and pads the corners with a constant.
TEST_P(RealScans, PlanningCtOntoATruncatedShadedConeBeamScan) {
  const TestImage ct = Scan("sarcoma/ct");
  const Geometry& grid = ct.geometry;
  const double radius = static_cast<double>(grid.size[0]) * grid.spacing[0] / 4;
  for (const double padding : {-1000, 0}) {
    const Affine truth = random.Pose(5, 15, grid.Centre());
    std::vector<float> seen(ct.voxels.size());
    Resample(ct.view(), MutableViewOf(seen.data(), grid), {truth, Interpolation::Linear, -1000}, context);
    const TestImage cone = Generate(grid, [&](const Index3& at, const Vec3& point) {
      const Vec3 offset = (1 / radius) * (point - grid.Centre());
      const double out = offset[0] * offset[0] + offset[1] * offset[1];
      const double shading = 0.85 + 0.15 * out + 0.04 * offset[0];
      return out > 1 ? padding
                     : (seen[Offset(at, DenseStrides(grid.size))] + 1000) * shading - 1000 + random.Uniform(-50, 50);
    });
    for (const bool coneIsFixed : {true, false}) {
      SCOPED_TRACE(Concat("padding ", padding, coneIsFixed ? ", CT moving" : ", CT fixed"));
      const RegistrationResult result = Register(
          coneIsFixed ? ImagePair{cone.view(), ct.view()} : ImagePair{ct.view(), cone.view()}, settings, {}, context);
      const double error = MeanDistance(cone.view(), coneIsFixed ? result.transform : Inverse(result.transform), truth);
      std::cout << error << " mm\n";
      EXPECT_LT(error, 1);
      EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    }
  }
}

TEST_P(RealScans, PetOntoCtEndsWithinAPetVoxel) {
  const TestImage ct = Scan("sarcoma/ct");
  const TestImage pet = Scan("sarcoma/pet");
  for (const double degrees : {0, 140}) {
    const RegistrationResult result = FromPose(ct, pet, degrees, degrees / 4);
    const double error = MeanDistance(ct.view(), result.transform, {});
    std::cout << error << " mm from the header's pose. " << Describe(result.verdict) << '\n';
    EXPECT_LT(error, 5.5);
  }
}

TEST_P(RealScans, WrongPairsAndAWrongPoseAreDoubtful) {
  const TestImage t1 = Scan("head/t1");
  TestImage limb = Scan("sarcoma/ct");
  EXPECT_TRUE(FromPose(limb, t1, 0, 0).verdict.Doubtful());
  limb.geometry = Moved(limb.geometry, {{}, t1.geometry.Centre() - limb.geometry.Centre()});
  EXPECT_TRUE(FromPose(t1, limb, 0, 0).verdict.Doubtful());
  EXPECT_TRUE(
      FromPose(Generate(t1.geometry, [&](auto...) { return random.Uniform(0, 1); }), t1, 0, 0).verdict.Doubtful());
  settings.iterations = 0;
  const TestImage flair = Scan("head/flair");
  EXPECT_FALSE(FromPose(t1, flair, 0, 0).verdict.Doubtful());
  for (int direction = 0; direction < 3; ++direction) {
    EXPECT_TRUE(FromPose(t1, flair, 0, 20).verdict.Doubtful());
  }
}

}  // namespace
}  // namespace cudafilters::real_scans_test
