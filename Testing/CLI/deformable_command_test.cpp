#include <fstream>
#include <nlohmann/json.hpp>

#include "Testing/CLI/command_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "Testing/Support/warps.h"
#include "core/resampling/transform_points.h"
#include "io/image_reader.h"
#include "io/point_file.h"
#include "io/transform_file.h"

namespace cudafilters::deformable_command_test {
namespace {

class DeformableCommand : public CommandFixture {
 protected:
  void SetUp() override {
    CommandFixture::SetUp();
    if (IsSkipped()) {
      return;
    }
    const auto grid = [&] {
      Geometry oblique = random.Grid({56, 54, 52}, 4);
      oblique.origin = oblique.IndexToPhysical().offset;
      oblique.start = {};
      return oblique;
    };
    StockWrite(Head(grid(), Contrast::T1), fixed);
    StockWrite(Rescan(Head(grid(), Contrast::T1, random.Pose(25, 10)).view(), Waves(random, 90, 4), 0.1, 0.01, random),
               moving);
  }

  void Register(const std::string& model, Words more = {}) const {
    more.insert(more.begin(), {"register", fixed, moving, "-o", folder / "out", "--transform", model});
    const Outcome outcome = Run(more);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  std::string Out(const std::string& name) const { return folder / ("out/" + name); }

  // The mean difference of two images, as a share of the first one's mean magnitude.
  static double Difference(const std::string& a, const std::string& b) {
    const std::vector<float> first = StockRead(a).voxels;
    const std::vector<float> second = StockRead(b).voxels;
    double difference = 0;
    double magnitude = 0;
    for (std::size_t voxel = 0; voxel < first.size(); ++voxel) {
      difference += std::abs(first[voxel] - second.at(voxel));
      magnitude += std::abs(first[voxel]);
    }
    return difference / magnitude;
  }

  const std::string fixed = folder / "fixed.nrrd";
  const std::string moving = folder / "moving.nrrd";
};
ON_BOTH_BACKENDS(DeformableCommand);

TEST_P(DeformableCommand, StockItkReproducesTheWarpedImageOfEitherModel) {
  for (const std::string model : {"deformable", "bspline"}) {
    Register(model, {"--channel", fixed, moving, "0.5", "--smoothness", "0.9"});
    const std::vector<float> warped = StockRead(Out("warped.nii.gz")).voxels;
    EXPECT_LE(StockWarpDifference(fixed, moving, folder / "out"),
              1e-5 * *std::max_element(warped.begin(), warped.end()));
    EXPECT_THAT(ReadText(Out("transform.h5")),
                testing::HasSubstr(model == "bspline" ? "BSplineTransform" : "DisplacementField"));
    const auto report = nlohmann::json::parse(ReadText(Out("report.json")));
    EXPECT_EQ(report["settings"]["metric"], "lncc");
    EXPECT_EQ(report["settings"]["smoothness"], 0.9);
    EXPECT_EQ(report["deformation"]["channels"][1]["weight"], 0.5);
    EXPECT_GT(report["deformation"]["displacement_mm"]["mean"], 1);
    EXPECT_GT(report["deformation"]["jacobian"]["min"], 0);
    EXPECT_LT(report["deformation"]["inverse_error"]["mean_voxels"], 0.1);
  }
}

TEST_P(DeformableCommand, CarriesLabelsAndPointsToTheSamePlace) {
  const Vec3 centre{{20, -15, 10}};
  const Geometry grid = CentredGrid({90, 90, 90}, {{1.5, 1.5, 1.5}});
  const TestImage ball = Generate(grid, [&](auto, const Vec3& p) { return Norm(p - centre) < 14 ? 300 : 2; });
  StockWrite(ball, folder / "ball.v2.nii.gz", true);
  std::ofstream(folder / "marks.csv") << "x,y,z\n20,-15,10\n";
  Register("deformable", {"--labels", folder / "ball.v2.nii.gz", "--points", folder / "marks.csv", "--jacobian"});

  const TestImage carried = StockRead(Out("warped_ball.v2.nii.gz"));
  const TestImage jacobian = StockRead(Out("jacobian.nii.gz"));
  EXPECT_THAT(carried.voxels, testing::Each(testing::AnyOf(0, 2, 300)));
  const Affine toPhysical = carried.geometry.IndexToPhysical();
  Vec3 sum;
  double voxels = 0;
  for (std::int64_t at = 0; at < carried.geometry.Voxels(); ++at) {
    const double weight = carried.voxels[at] == 300 ? jacobian.voxels[at] : 0;
    sum = sum + weight * toPhysical(ToVec3(IndexAt(at, carried.geometry.size)));
    voxels += weight;
  }
  const Vec3 mark = io::ReadPoints(Out("warped_marks.csv")).points.at(0);
  EXPECT_GT(Norm(mark - centre), 5);
  EXPECT_LT(Norm((1 / voxels) * sum - mark), 2);
  const double volume = 4 * kPi / 3 * 14 * 14 * 14;
  EXPECT_NEAR(voxels * std::abs(Determinant(toPhysical.linear)), volume, 0.1 * volume);
}

TEST_P(DeformableCommand, JudgesItsOwnWarpUnchangedAndBoundsTheErrorOfCarriedPoints) {
  std::ofstream(folder / "marks.csv") << "x,y,z\n20,-15,10\n-10,5,0\n";
  Register("deformable", {"--points", folder / "marks.csv"});
  const Outcome outcome = Run({"register", fixed, moving, "-o", folder / "check", "--initial", Out("transform.h5"),
                               "--iterations", "0", "--error-map", "--ants", "--points", folder / "marks.csv"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(StockRead(folder / "check/warped.nii.gz").voxels, StockRead(Out("warped.nii.gz")).voxels);
  EXPECT_TRUE(std::filesystem::exists(folder / "check/1Warp.nii.gz"));
  const TestImage map = StockRead(folder / "check/error.nii.gz");
  EXPECT_TRUE(IsSameGrid(map.geometry, StockRead(fixed).geometry));
  std::ifstream bounds(folder / "check/error_marks.csv.txt");
  for (const Vec3& mark : io::ReadPoints(Out("warped_marks.csv")).points) {
    const Vec3 at = map.geometry.PhysicalToIndex()(mark);
    const float nearest = map.voxels.at(
        Offset({std::llround(at[0]), std::llround(at[1]), std::llround(at[2])}, DenseStrides(map.geometry.size)));
    double bound = 0;
    bounds >> bound;
    EXPECT_NEAR(bound, nearest, 0.2 * nearest);
  }
  EXPECT_GT(nlohmann::json::parse(ReadText(folder / "check/report.json"))["error_bound_mm"], 0);
}

TEST_P(DeformableCommand, PairsLandmarksByNameAndRefusesListsThatDoNotPairUp) {
  std::ofstream(folder / "a.csv") << "label,x,y,z\nA,40,0,0\nB,0,40,0\nC,0,0,40\nD,-40,0,0\nE,0,-40,0\nF,0,0,-40\n";
  std::ofstream(folder / "b.csv") << "label;x;y;z\nf;0;0;-40\ne;0;-40;0\nd;30;30;30\nc;0;0;40\nb;0;40;0\na;40;0;0\n";
  std::ofstream(folder / "c.csv") << "x,y,z\n40,0,0\n0,40,0\n";
  const auto run = [&](const char* output, const char* partners) {
    return Run({"register", fixed, fixed, "-o", folder / output, "--landmarks", folder / "a.csv", folder / partners});
  };
  const Outcome outcome = run("out", "b.csv");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::HasSubstr("passed over: 'D' (82 mm off);"));
  ExpectRefusal(run("new", "c.csv"), 2, "has 6 landmarks");
  ExpectRefusal(Run({"register", fixed, moving, "-o", folder / "new", "--guide-labels", fixed, moving}), 2,
                "is no label map");
}

TEST_P(DeformableCommand, AntsStyleFilesGiveBothDirections) {
  Register("deformable", {"--ants"});
  for (const char* warp : {"1Warp.nii.gz", "1InverseWarp.nii.gz"}) {
    EXPECT_TRUE(IsSameGrid(io::ReadWholeImage(Out(warp)).geometry, StockRead(fixed).geometry)) << warp;
  }
  const std::string affine = Out("0GenericAffine.mat");
  const auto resample = [&](const std::string& image, const std::string& reference, const std::string& name,
                            Words chain) {
    chain.insert(chain.begin(), {"resample", image, "--reference", reference, "-o", folder / name});
    EXPECT_EQ(Run(chain).status, 0);
    return folder / name;
  };
  const std::string back = resample(fixed, moving, "back.nrrd", {"--transform", Out("inverse.h5")});
  EXPECT_LT(Difference(Out("warped.nii.gz"),
                       resample(moving, fixed, "a.nrrd", {"--transform", Out("1Warp.nii.gz"), "--transform", affine})),
            1e-4);
  resample(fixed, moving, "b.nrrd", {"--inverse-transform", affine, "--transform", Out("1InverseWarp.nii.gz")});
  // The inverse warp samples inverse.h5 at the fixed voxels. That has a grid of its own, which goes on beyond them.
  const Geometry grid = StockRead(fixed).geometry;
  const Affine toMoving = StockReadTransform(affine) * grid.IndexToPhysical();
  std::vector<Vec3> points;
  for (std::int64_t at = 0; at < grid.Voxels(); at += 101) {
    points.push_back(
        toMoving(ToVec3({at % grid.size[0], at / grid.size[0] % grid.size[1], at / grid.size[0] / grid.size[1]})));
  }
  const std::vector<Vec3> expected = StockTransformPoints(Out("inverse.h5"), points);
  points = TransformPoints(io::ReadTransforms({{affine, true}, {Out("1InverseWarp.nii.gz"), false}}, 3), points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    ASSERT_LT(Norm(points[i] - expected[i]), 1e-4);
  }
  EXPECT_LT(Difference(back, resample(fixed, moving, "c.nrrd", {"--inverse-transform", Out("transform.h5")})), 1e-3);

  const auto ants = [&](const std::string& image, const std::string& reference, const std::string& first,
                        const std::string& second) {
    return Execute({"antsApplyTransforms", "-d", "3", "-i", image, "-r", reference, "-o", folder / "ants.nrrd", "-t",
                    first, "-t", second})
        .status;
  };
  if (ants(moving, fixed, Out("1Warp.nii.gz"), affine) == 127) {
    GTEST_SKIP() << "antsApplyTransforms is not on the path.";
  }
  EXPECT_LT(Difference(Out("warped.nii.gz"), folder / "ants.nrrd"), 1e-4);
  EXPECT_EQ(ants(fixed, moving, "[" + affine + ",1]", Out("1InverseWarp.nii.gz")), 0);
  EXPECT_LT(Difference(folder / "b.nrrd", folder / "ants.nrrd"), 1e-4);
}

TEST_P(DeformableCommand, AntsWarpsOfOneSliceStay3DAndGoWithTheirAffineMap) {
  const TestImage slice = Head(CentredGrid({90, 100, 1}, {{2.2, 2.2, 3}}), Contrast::T1);
  StockWrite(slice, fixed);
  StockWrite(Rescan(slice.view(), Waves(random, 90, 2, 2), 0, 0.01, random), moving);
  Register("deformable", {"--ants", "--initial", "header"});
  const Outcome outcome = Run({"resample", moving, "--reference", fixed, "-o", folder / "again.nrrd", "--transform",
                               Out("1Warp.nii.gz"), "--transform", Out("0GenericAffine.mat")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(Difference(Out("warped.nii.gz"), folder / "again.nrrd"), 1e-4);
  Run({"register", fixed, moving, "-o", folder / "out", "--ants"});
  EXPECT_FALSE(std::filesystem::exists(Out("1Warp.nii.gz")));
}

TEST_P(DeformableCommand, FillsACtWithAirAndRefusesBadExtras) {
  const auto body = [](auto, const Vec3& p) { return Norm(p) < 10 ? 50 : -990; };
  StockWrite(Generate(CentredGrid({30, 30, 30}, {{1, 1, 1}}), body), folder / "ct.nii", true);
  ASSERT_EQ(Run({"resample", folder / "ct.nii", "--reference", fixed, "-o", folder / "wide.nii"}).status, 0);
  EXPECT_EQ(StockRead(folder / "wide.nii").voxels.front(), -1000);

  const auto expectRefusal = [&](Words more, const std::string& words) {
    more.insert(more.begin(), {"register", fixed, moving, "-o", folder / "new"});
    ExpectRefusal(Run(more), 2, words);
  };
  expectRefusal({"--labels", moving, "--labels", moving}, "would both be carried to 'warped_moving.nii.gz'");
  expectRefusal({"--labels", folder / "absent.nii"}, "The label map");
  expectRefusal({"--channel", fixed, moving, "1"}, "choose bspline or deformable");
  expectRefusal({"--smoothness", "2"}, "no effect on a rigid transform");
  expectRefusal({"--transform", "deformable", "--smoothness", "40"}, "choose from 0.5 to 16");
}

}  // namespace
}  // namespace cudafilters::deformable_command_test
