#include <nlohmann/json.hpp>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/point_scenes.h"
#include "core/memory/buffer.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::alignment_test {
namespace {

using testing::HasSubstr;

class Alignment : public BackendTest {
 protected:
  AlignmentResult Run(const Points& fixed, const Points& moving, int dimension = 3) const {
    return Align(ViewOf(fixed, dimension), ViewOf(moving, dimension), settings, context);
  }
  /// Aligns the points to themselves after `truth`, cut and cluttered, and returns the mean error.
  double ErrorOnPart(const Points& points, const Affine& truth, int dimension = 3) {
    result = Run(points, Mapped(CutAndCluttered(random, points, dimension), truth), dimension);
    return MeanDistance(points, result.linear, truth);
  }
  static Vec3 Bent(const Vec3& p) {
    return p + 6 * Vec3{{std::sin(p[1] / 25), std::cos(p[0] / 30), p[2] == 0 ? 0 : std::sin(p[0] / 35 + p[1] / 40)}};
  }

  Random random{11};
  AlignmentSettings settings;
  AlignmentResult result;
};
ON_BOTH_BACKENDS(Alignment);

TEST_P(Alignment, FindsEachLinearModelFromAnyPoseAmongOutliers) {
  for (const int dimension : {2, 3}) {
    const Points points = Pebble(random, dimension == 3 ? 900 : 240, dimension);
    const double z = dimension == 3 ? 1.4 : 1;
    const std::array stretches{Mat3{}, Diagonal({{1.4, 1.4, z}}),
                               Mat3{{Vec3{{1.15, 0.1, 0}}, Vec3{{0, 0.9, 0}}, Mat3{}[2]}}};
    for (int variant = 0; variant < 6; ++variant) {
      settings.method = static_cast<AlignmentMethod>(variant % 2);
      settings.transform = static_cast<TransformModel>(1 + variant / 2);
      const Affine truth =
          random.Pose(random.Uniform(60, 180), 200, {}, dimension) * Affine{stretches[variant / 2], {}};
      EXPECT_LT(ErrorOnPart(points, truth, dimension), 1e-3)
          << dimension << "D " << settings.method << ' ' << settings.transform;
      EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
      EXPECT_NEAR(result.moving.inlierShare, 0.7, 0.01);
      EXPECT_NEAR(result.fixed.inlierShare, 2 / 3.0, 0.01);
    }
  }
}

TEST_P(Alignment, GivesOneAnswerInMetresAndFarFromTheOrigin) {
  const Points fixed = Pebble(random, 1500);
  const Affine truth = random.Pose(130, 30);
  const Points moving = Mapped(Pebble(random, 700), truth);
  const AlignmentResult plain = Run(fixed, moving);
  EXPECT_LT(MeanDistance(fixed, plain.linear, truth), 1.5);
  for (const Affine& change : {Affine{0.001 * Mat3{}, {}}, Affine{{}, {{1e6, 1e6, -1e6}}}}) {
    result = Run(Mapped(fixed, change), Mapped(moving, change));
    EXPECT_LT(MeanDistance(fixed, Inverse(change) * result.linear * change, plain.linear), 0.02);
    EXPECT_NEAR(result.residual / change.linear[0][0], plain.residual, 0.01);
  }
}

TEST_P(Alignment, SimilarityCrossesFromMetresToMillimetres) {
  settings.transform = TransformModel::Similarity;
  const Points points = Pebble(random, 300);
  const Affine truth = random.Pose(100, 500) * Affine{1000 * Mat3{}, {}};
  EXPECT_LT(MeanDistance(points, Run(points, Mapped(points, truth)).linear, truth), 1);
}

TEST_P(Alignment, EitherSetMayBeASmallPartOfTheOther) {
  const Points whole = Pebble(random, 4000);
  const Affine truth = random.Pose(150, 80);
  const Points part = Mapped(Least(whole, 600, [&](const Vec3& p) { return Norm(p - whole[0]); }), truth);
  EXPECT_LT(MeanDistance(whole, Run(whole, part).linear, truth), 1e-3);
  EXPECT_LT(MeanDistance(whole, Inverse(Run(part, whole).linear), truth), 1e-3);
}

TEST_P(Alignment, GivenStartsReplaceTheSearch) {
  const Points points = Pebble(random, 600);
  const Affine truth = random.Pose(160, 40);
  settings.search = false;
  EXPECT_GT(ErrorOnPart(points, truth), 10);
  EXPECT_TRUE(result.verdict.Doubtful());
  settings.moreStarts = {random.Pose(70, 10), truth * random.Pose(15, 8), random.Pose(120, 10)};
  EXPECT_LT(ErrorOnPart(points, truth), 1e-3);
  EXPECT_FALSE(result.keptStart);
  // A rigid result keeps the start's scale.
  const Affine doubled = truth * Affine{2 * Mat3{}, {}};
  settings.moreStarts.clear();
  settings.initial = doubled * random.Pose(15, 8);
  EXPECT_LT(ErrorOnPart(points, doubled), 1e-3);
  EXPECT_TRUE(result.keptStart);
}

TEST_P(Alignment, AnnealingStopsAtTheNoiseOrAtTheGivenScale) {
  settings.search = false;
  const Points points = Pebble(random, 600);
  const Points noisy = Mapped(points, [&](const Vec3& p) { return p + NormalNoise(random, {{0.4, 0.4, 0.4}}); });
  result = Run(points, noisy);
  EXPECT_NEAR(result.finalScale, 0.4, 0.06);
  EXPECT_NEAR(result.residual, 0.4 * std::sqrt(3), 0.05);
  settings.finalScale = 3;
  EXPECT_NEAR(Run(points, noisy).finalScale, 3, 1e-9);
}

TEST_P(Alignment, MahalanobisGainsUnderAnisotropicNoise) {
  const Points surface = Pebble(random, 1000);
  for (const AlignmentSettings& each : BothMethods()) {
    const ErrorsByDistance errors = ErrorsUnderDepthNoise(surface, 5, each, context);
    EXPECT_LT(errors.mahalanobis, 0.8 * errors.euclidean) << each.method;
  }
}

TEST_P(Alignment, EstimatedCovariancesLetDifferentSamplesOfASurfaceSlide) {
  settings.search = false;
  const Points fixed = Pebble(random, 1500);
  const Affine truth = random.Pose(12, 6);
  const Points moving = Mapped(Pebble(random, 1500), truth);
  const double euclidean = MeanDistance(fixed, Run(fixed, moving).linear, truth);
  settings.distance = PointDistance::Mahalanobis;
  EXPECT_LT(MeanDistance(fixed, Run(fixed, moving).linear, truth), euclidean / 2);
}

TEST_P(Alignment, DeformsAndTheInverseUndoesIt) {
  settings.transform = TransformModel::Deformable;
  for (const int dimension : {2, 3}) {
    settings.method = dimension == 2 ? AlignmentMethod::Softassign : AlignmentMethod::EmIcp;
    const Points points = Pebble(random, 400, dimension);
    const Points moved = Mapped(Mapped(points, Bent), random.Pose(100, 50, {}, dimension));
    result = Run(points, Shuffled(random, moved), dimension);
    EXPECT_GT(MeanDistance(Mapped(points, result.linear), moved), 1);
    EXPECT_LT(MeanDistance(TransformPoints(result.transform, points, context), moved), dimension == 3 ? 0.1 : 0.5);
    EXPECT_LT(MeanDistance(TransformPoints(result.inverse.Then(result.transform), moved, context), moved), 0.01);
    EXPECT_FALSE(result.verdict.Doubtful()) << Describe(result.verdict);
    const Points outside{{{5000, 0, 0}}};
    EXPECT_LT(MeanDistance(TransformPoints(result.transform, outside, context), Mapped(outside, result.linear)), 1e-6);
  }
}

TEST_P(Alignment, PairsGiveEachLinearModelExactlyFromTheFewestPoints) {
  settings.paired = true;
  for (int variant = 0; variant < 24; ++variant) {
    const int dimension = 2 + variant % 2;
    settings.transform = static_cast<TransformModel>(1 + variant / 2 % 3);
    const bool affine = settings.transform == TransformModel::Affine;
    const double scale = settings.transform == TransformModel::Rigid ? 1 : 2.5;
    const Mat3 stretch = Diagonal({{scale, affine ? 1.5 : scale, dimension == 3 ? scale : 1}});
    const Affine truth =
        random.Pose(variant < 6 ? 180 : random.Uniform(0, 180), 1e6, {}, dimension) * Affine{stretch, {}};
    const Points points = Pebble(random, dimension + (affine ? 1 : 0), dimension);
    result = Run(points, Mapped(points, truth), dimension);
    EXPECT_LT(MeanDistance(Pebble(random, 9, dimension), result.linear, truth), 1e-6) << "variant " << variant;
    EXPECT_FALSE(result.verdict.Doubtful());
  }
}

TEST_P(Alignment, PairsMinimiseTheirMahalanobisDistanceAndNeverMirror) {
  settings.paired = true;
  settings.distance = PointDistance::Mahalanobis;
  const Points points = Pebble(random, 12);
  const Points moved = Mapped(Mapped(points, Bent), random.Pose(140, 30));
  PointSetView moving = ViewOf(moved);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const Mat3 turn = random.Pose(90, 0).linear;
    moving.covariances.push_back(turn * Diagonal({{0.1, 1, 30}}) * Transposed(turn));
  }
  const auto cost = [&](const Affine& pose) {
    double sum = 0;
    for (std::size_t i = 0; i < moved.size(); ++i) {
      sum += Dot(moved[i] - pose(points[i]), Inverse(moving.covariances[i]) * (moved[i] - pose(points[i])));
    }
    return sum;
  };
  const Affine best = Align(ViewOf(points), moving, settings, context).linear;
  for (int trial = 0; trial < 50; ++trial) {
    EXPECT_GT(cost(best * random.Pose(0.01, 0.01)), cost(best));
  }
  settings.distance = PointDistance::Euclidean;
  result = Run(points, Mapped(points, Affine{Diagonal({{-1, 1, 1}}), {}}));
  EXPECT_NEAR(Determinant(result.linear.linear), 1, 1e-9);
  EXPECT_TRUE(result.verdict.Doubtful());
}

TEST_P(Alignment, PairsDeformThroughTheirLandmarksUnlessStiff) {
  settings.paired = true;
  settings.transform = TransformModel::Deformable;
  const Points points = Pebble(random, 40, 2);
  const Points moved = Mapped(points, Bent);
  result = Run(points, moved, 2);
  EXPECT_LT(MeanDistance(TransformPoints(result.transform, points, context), moved), 0.1);
  const Points others = Pebble(random, 100, 2);
  EXPECT_LT(MeanDistance(TransformPoints(result.inverse, Mapped(others, Bent), context), others), 0.3);
  settings.stiffness = 1e4;
  EXPECT_GT(Run(points, moved, 2).residual, 0.5);
}

TEST_P(Alignment, DoubtsASphereAndUnrelatedSets) {
  settings.search = false;
  const auto sphere = [&] { return Mapped(Points(3000), [&](const Vec3&) { return 50 * random.Direction(); }); };
  result = Run(sphere(), sphere());
  EXPECT_THAT(Describe(result.verdict), HasSubstr("fits about as well"));
  settings.search = true;
  const auto scatter = [&] {
    return Mapped(Points(100), [&](const Vec3&) { return NormalNoise(random, {{40, 30, 0}}); });
  };
  EXPECT_TRUE(Run(scatter(), scatter(), 2).verdict.Doubtful());
}

TEST_P(Alignment, DoubtsPointsThatLeaveThePoseOpen) {
  const Points surface = Pebble(random, 900);
  EXPECT_THAT(Describe(Run(surface, Pebble(random, 7)).verdict), HasSubstr("only 7 points"));

  settings.paired = true;
  for (const double width : {1.0, 30.0}) {
    Points fixed;
    Points moving;
    for (int landmark = 0; landmark < 6; ++landmark) {
      fixed.push_back(Vec3{{25.0 * landmark, 0, 0}} + width * random.Direction());
      moving.push_back(fixed.back() + random.Direction());
    }
    const AlignmentVerdict verdict = Run(fixed, moving).verdict;
    EXPECT_EQ(verdict.Doubtful(), width == 1) << Describe(verdict);
  }
}

// The turn about a line of points, against its scatter over many draws of the noise.
TEST_P(Alignment, ThePlayIsTheStandardErrorOfTheLeastCertainTurn) {
  constexpr int kTrials = 200;
  const Points fixed{{{0, 8, 0}}, {{50, -8, 0}}, {{100, -8, 0}}, {{150, 8, 0}}, {{75, 0, 8}}, {{75, 0, -8}}};
  settings.paired = true;
  double turns = 0;
  double plays = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Points moving = fixed;
    for (Vec3& point : moving) {
      point = point + random.Direction();
    }
    const AlignmentResult found = Run(fixed, moving);
    turns += std::pow(found.linear.linear[2][1], 2);
    plays += std::pow(found.verdict.evidence.play, 2);
  }
  EXPECT_NEAR(std::sqrt(plays / turns), 1, 0.15);
}

TEST_P(Alignment, DuplicatesAFlatSetAndAWildOutlierDoNoHarm) {
  settings.search = false;
  const Points flat = Pebble(random, 200, 2);
  const Affine truth = random.Pose(10, 5);
  Points moving = Mapped(flat, truth);
  moving.insert(moving.end(), 100000, moving[0]);
  moving.push_back({{1e30, 0, 0}});
  for (const PointDistance distance : {PointDistance::Euclidean, PointDistance::Mahalanobis}) {
    settings.distance = distance;
    result = Run(flat, moving);
    EXPECT_LT(MeanDistance(flat, result.linear, truth), distance == PointDistance::Euclidean ? 1e-3 : 0.3);
    EXPECT_EQ(result.moving.count, 100201);
  }
}

TEST_P(Alignment, GivesTheSameBitsForAnyThreadCountAndLayout) {
  settings.method = AlignmentMethod::Softassign;
  settings.search = false;
  const Points fixed = Pebble(random, 5000);
  std::vector<float> padded;
  const Points moving = Mapped(Mapped(Pebble(random, 3000), random.Pose(20, 5)), [&](const Vec3& p) {
    const Vec3 rounded{{std::round(64 * p[0]) / 64, std::round(64 * p[1]) / 64, std::round(64 * p[2]) / 64}};
    padded.insert(padded.end(), rounded.entries.begin(), rounded.entries.end());
    padded.push_back(kNaN);
    return rounded;
  });
  context.threads = 1;
  const Affine first = Run(fixed, moving).linear;
  context.threads = 5;
  const Executor executor(context);
  const Buffer<float> resident(executor, padded);
  executor.Wait();
  const PointSetView view{
      resident.data(), PixelType::Float32, 3000, 3, 4, GetParam() == Backend::Cuda ? Location::Device : Location::Host};
  EXPECT_EQ(MeanDistance(fixed, Align(ViewOf(fixed), view, settings, context).linear, first), 0);
}

TEST_P(Alignment, ReportsProgressAndCanBeCancelled) {
  const Points points = Pebble(random, 60, 2);
  std::vector<double> fractions;
  context.progress = [&](double fraction, const std::string&) { fractions.push_back(fraction); };
  settings.transform = TransformModel::Similarity;
  result =
      Align(ViewOf(points, 2, "a.csv"),
            ViewOf(Mapped(points, Affine{Rotation({{0, 0, 1}}, 1) * Diagonal({{2, 2, 1}}), {}}), 2), settings, context);
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.back(), 1);
  const auto report = nlohmann::json::parse(ReportJson(result));
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["verdict"]["status"], "aligned");
  EXPECT_EQ(report["fixed"]["name"], "a.csv");
  EXPECT_EQ(report["backend"], NameOf(GetParam()));
  EXPECT_EQ(report["inlier_share"], 1);
  EXPECT_NEAR(report["motion"]["rotation_degrees"], 180 / kPi, 1e-3);
  EXPECT_NEAR(report["motion"]["stretch"][1][1], 2, 1e-4);
  fractions.clear();
  context.cancelled = [&] { return fractions.size() > 2; };
  EXPECT_THROW(Run(points, points, 2), Cancelled);
}

TEST_P(Alignment, NamesWhatIsWrong) {
  const Points good = Pebble(random, 20);
  const auto refuses = [&](const PointSetView& moving, const std::string& words) {
    EXPECT_THAT([&] { Align(ViewOf(good), moving, settings, context); }, RefusesWith(words));
  };
  refuses(ViewOf({}, 3, "none.csv"), "The moving point set 'none.csv' is empty");
  refuses(ViewOf({good[0], good[1], good[0]}), "too few distinct points (2); a rigid transform in 3D needs at least 3");
  refuses(ViewOf(Mapped(good, [](const Vec3& p) { return p[0] * Vec3{{1, 2, 3}}; })), "are collinear");
  refuses(ViewOf({good[0], {{1, kNaN, 0}}, good[1]}), "NaN or infinite coordinate in point 2");
  refuses(ViewOf(good, 2), "is 2D and the fixed one 3D");
  PointSetView view = ViewOf(good);
  for (const auto& [covariance, words] : {std::pair{Diagonal({{1, 1, 0}}), "is singular"},
                                          {Diagonal({{1, -1, 1}}), "negative variance"},
                                          {Diagonal({{1, kNaN, 1}}), "not finite"},
                                          {Rotation({{1, 0, 0}}, 0.1), "not symmetric"}}) {
    view.covariances = {covariance};
    refuses(view, words);
  }
  view.covariances.assign(3, 0.0009 * Mat3{});
  refuses(view, "20 points but 3 covariances");
  settings.transform = TransformModel::Affine;
  refuses(ViewOf(Pebble(random, 20, 2)), "are coplanar; an affine transform in 3D needs points off that plane");
  settings.paired = true;
  refuses(ViewOf(Pebble(random, 19)), "paired sets need the same number");
  settings.stiffness = 0;
  refuses(ViewOf(good), "stiffness cannot be 0");
  settings.finalScale = -1;
  refuses(ViewOf(good), "scale cannot be -1");
  settings.neighbours = 65;
  refuses(ViewOf(good), "choose 3 to 64");
  settings.initial.linear[0] = {};
  refuses(ViewOf(good), "The initial transform is singular");
  for (const TransformModel model : {TransformModel::Translation, TransformModel::BSpline}) {
    settings.transform = model;
    refuses(ViewOf(good), Concat("cannot be '", model, "'; choose one of rigid|similarity|affine|deformable."));
  }
}

}  // namespace
}  // namespace cudafilters::alignment_test
