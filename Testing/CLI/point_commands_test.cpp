#include <nlohmann/json.hpp>

#include "Testing/CLI/command_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/point_file.h"
#include "io/transform_file.h"

namespace cudafilters::point_commands_test {
namespace {

using io::ReadPoints;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using Points = std::vector<Vec3>;

class PointCommands : public CommandFixture {
 protected:
  std::string Text(const std::string& name, const std::string& text) const {
    io::WriteText(text, folder / name);
    return folder / name;
  }
  std::string Save(const std::string& name, const Points& points, const Affine& motion = {}, int dimension = 3) const {
    io::PointList set;
    set.dimension = dimension;
    std::transform(points.begin(), points.end(), std::back_inserter(set.points), motion);
    io::WritePoints(set, folder / name);
    return folder / name;
  }
  std::string SaveTransform(const std::string& name, const Affine& map) const {
    io::WriteTransform(map, {}, 3, folder / name);
    return folder / name;
  }
  Points Sheet(int count) {
    Points points;
    for (int i = 0; i < count; ++i) {
      const double x = random.Uniform(-40, 60);
      const double y = random.Uniform(-30, 30);
      points.push_back({{x, y, 12 * std::sin(x / 13) + 0.01 * y * (x + y)}});
    }
    return points;
  }
  static double Farthest(const Points& a, const Points& b, const Affine& moveB = {}) {
    double farthest = a.size() == b.size() ? 0 : HUGE_VAL;
    for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
      farthest = std::max(farthest, Norm(a[i] - moveB(b[i])));
    }
    return farthest;
  }
  static void Succeed(const Words& arguments) {
    const Outcome outcome = Run(arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
  /// Runs `mahalanobis` on rows, and returns the numbers that it writes.
  std::vector<double> Distances(Words arguments) const {
    arguments.insert(arguments.begin(), {"mahalanobis", "-o", folder / "distances.txt"});
    Succeed(arguments);
    std::istringstream text(ReadText(folder / "distances.txt"));
    return {std::istream_iterator<double>(text), {}};
  }

  // Its mean is (10, 20), and its covariance is diag(4, 1).
  const std::string cross = Text("cross.csv", "id,a,b\n1,12,21\n2,8,21\n3,12,19\n4,8,19\n5,10,20\n");
};

TEST_P(PointCommands, MahalanobisMeasuresRows) {
  const std::string query = Text("query.csv", "name;B;other;A\np;24;0;16\nq;20;1;10\n");
  const auto near = [](const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-12), expected); };
  EXPECT_THAT(Distances({query, cross}), near({5, 0}));
  const double r = std::sqrt(2.0);
  EXPECT_THAT(Distances({query, cross, "--to", "all"}),
              near({std::sqrt(13.0), 5, std::sqrt(29.0), std::sqrt(41.0), 5, r, r, r, r, 0}));
  EXPECT_THAT(Distances({Text("q.txt", "0.09 0.12\n"), Text("mean.txt", "0 0\n"), "--covariance",
                         Text("small.txt", "0.0009 0\n0 0.0009\n")}),
              near({5}));
  Succeed({"mahalanobis", Text("q.txt", "10 20\n8 16\n"), cross, "--to", "nearest", "-o", folder / "nearest.csv"});
  EXPECT_EQ(ReadText(folder / "nearest.csv"), "query,reference,distance\n1,5,0\n2,4,3\n");
}

TEST_P(PointCommands, MahalanobisMeasuresInTheReferencesFrameAndUnits) {
  const std::string mean = Text("mean.csv", "x (mm),y (mm),z (mm)\n10,20,30\n");
  const std::string covariance = Text("c.txt", "1 0 0\n0 1 0\n0 0 1\n");
  for (const char* text : {"x,y,z\n13,24,30\n", "z (cm),y (cm),x (cm)\n3,2.4,1.3\n", "r,a,s\n-13,-24,30\n",
                           "x_ras,y_ras,z_ras\n-13,-24,30\n", "# SPACE=RAS\nx,y,z\n-13,-24,30\n"}) {
    EXPECT_THAT(Distances({Text("q.csv", text), mean, "--covariance", covariance}), Pointwise(DoubleNear(1e-12), {5}))
        << text;
  }
}

TEST_P(PointCommands, MahalanobisMeasuresTheVoxelsOfASeries) {
  Geometry grid;
  grid.size = {3, 1, 2};
  io::Layout layout;
  layout.series = {{2, 1, 0}};
  io::Image series(grid, PixelType::Int16, layout);
  const std::array<std::int16_t, 12> values{12, 8, 12, 8, 10, 16, 21, 21, 19, 19, 20, 24};
  std::memcpy(series.data(), values.data(), series.size());
  io::WriteImage(series, folder / "series.nii");
  StockWrite({grid, {1, 1, 1, 1, 1, 0}}, folder / "mask.nii");
  StockWrite({grid, {1, 1, 1, 1, 1, NAN}}, folder / "nan.nrrd");
  const float r = std::sqrt(2.F);
  for (const Words& reference : {Words{cross}, Words{folder / "series.nii", "--mask", folder / "nan.nrrd"},
                                 Words{folder / "series.nii", "--mask", folder / "mask.nii"}}) {
    Words words{"mahalanobis", folder / "series.nii", "-o", folder / "distances.nii.gz"};
    words.insert(words.end(), reference.begin(), reference.end());
    Succeed(words);
    EXPECT_THAT(StockRead(folder / "distances.nii.gz").voxels,
                Pointwise(testing::FloatEq(), std::vector<float>{r, r, r, r, 0, 5}));
  }
}

TEST_P(PointCommands, MahalanobisNamesWhatIsWrong) {
  const auto refuse = [&](Words words, const std::string& cause, const std::string& output = "new/d.csv") {
    words.insert(words.begin(), {"mahalanobis", "-o", folder / output});
    ExpectRefusal(Run(words), 2, cause);
  };
  const std::string plane = Text("plane.csv", "0,0,0\n1,0,1\n0,1,2\n1,1,3\n2,5,12\n");
  refuse({plane, plane}, "plane.csv' is singular, because dimension 3 follows from those before it");
  EXPECT_THAT(Distances({plane, plane, "--regularize", "1e-6"}),
              testing::AllOf(testing::SizeIs(5), testing::Each(testing::Lt(2))));
  refuse({plane, cross}, "has 3 dimensions, but the reference");
  refuse({Text("a.csv", "a,c\n1,2\n"), cross}, "called 'b'");
  refuse({Text("a.csv", "1,2\n3,4\n5\n"), cross}, "on line 3");
  refuse({cross, Text("a.csv", "")}, "holds no points");
  refuse({cross, Text("a.csv", "1,2\n")}, "too few for a covariance");
  refuse({cross, cross, "--covariance", Text("c.txt", "1 1\n1 1\n")}, "c.txt' is singular");
  refuse({cross, cross, "--covariance", plane}, "give 2 rows of 2");
  refuse({cross, cross, "--neighbours", "2"}, "add --to nearest");
  refuse({cross, cross}, "end its name with .csv", "new/d.nii");
}

TEST_P(PointCommands, TransformsActInOrderAndCarryNormals) {
  const Affine stretch{Diagonal({{2, 1, 1}}), {}};
  const Affine pose = random.Pose(40, 10);
  const std::string input = Text("a.csv", "x,y,z,nx,ny,nz,label\n1,2,3,0.6,0.8,0,tip\n-4,0,9,0,0,1,base\n");
  Succeed({"transform-points", input, "--transform", SaveTransform("stretch.tfm", stretch), "--inverse-transform",
           SaveTransform("pose.h5", pose), "-o", folder / "b.csv"});
  const io::PointList moved = ReadPoints(folder / "b.csv");
  EXPECT_LT(Farthest(moved.points, {{{1, 2, 3}}, {{-4, 0, 9}}}, Inverse(pose) * stretch), 1e-12);
  EXPECT_LT(Farthest(moved.normals, {Normalized({{0.3, 0.8, 0}}), {{0, 0, 1}}}, {Inverse(pose.linear), {}}), 1e-9);
  EXPECT_EQ(moved.labels, (Words{"tip", "base"}));
  ExpectRefusal(Run({"transform-points", input, "-o", folder / "new/b.csv"}), 2, "add --transform");
  ExpectRefusal(Run({"transform-points", input, "--transform", folder / "pose.h5", "-o", input}), 2, "would replace");
}

TEST_P(PointCommands, AVoxelAndItsRasLandmarkArriveTogether) {
  Geometry grid;
  grid.size = {24, 24, 6};
  const auto brightAt = [&](const Index3& place) {
    return Generate(grid, [&](const Index3& index, const Vec3& /*point*/) { return index == place ? 100 : 0; });
  };
  StockWrite(brightAt({4, 6, 2}), folder / "dot.nii");
  const std::string shift = SaveTransform("shift.h5", {{}, {{-5, -7, 0}}});
  Succeed({"resample", folder / "dot.nii", "--transform", shift, "-o", folder / "moved.nii"});
  Succeed({"transform-points", Text("dot.fcsv", "# CoordinateSystem = RAS\ndot,-4,-6,2\n"), "--inverse-transform",
           shift, "-o", folder / "moved.fcsv"});
  EXPECT_EQ(StockRead(folder / "moved.nii").voxels, brightAt({9, 13, 2}).voxels);
  EXPECT_EQ(ReadText(folder / "moved.fcsv"), "# CoordinateSystem = RAS\ndot,-9,-13,2\n");
}

TEST_P(PointCommands, AlignWritesOutputsThatAgree) {
  const Points points = Sheet(400);
  const Affine pose = random.Pose(120, 60);
  for (const std::string method : {"em-icp", "softassign"}) {
    const std::string extension = method == "em-icp" && HasSurfaces() ? ".vtp" : ".mrk.json";
    const std::string out = folder / method;
    Succeed(
        {"align", Save("fixed.csv", points), Save("moving" + extension, points, pose), "--method", method, "-o", out});
    EXPECT_LT(Farthest(points, ReadPoints(out + "/aligned" + extension).points), 0.05);
    EXPECT_LT(Farthest(points, points, Inverse(pose) * StockReadTransform(out + "/transform.h5")), 0.05);
    EXPECT_LT(Farthest(points, points, StockReadTransform(out + "/inverse.h5") * pose), 0.05);
    EXPECT_THAT(nlohmann::json::parse(ReadText(out + "/report.json")).dump(), HasSubstr(method));
    EXPECT_TRUE(io::ReadWholeImage(out + "/overlay.png").layout.IsColour());
  }
}

TEST_P(PointCommands, AlignStartsFromAFileAndWorksIn2d) {
  Points curve = Sheet(200);
  std::transform(curve.begin(), curve.end(), curve.begin(), [](const Vec3& p) { return Vec3{{p[0], p[2], 0}}; });
  const Affine pose{Rotation({{0, 0, 1}}, 2.5), {{70, -10, 0}}};
  io::WriteTransform(Affine{pose.linear, {{72, -9, 0}}}, {}, 2, folder / "start.tfm");
  Succeed({"align", Save("fixed.txt", curve, {}, 2), Save("moving.txt", curve, pose, 2), "--initial",
           folder / "start.tfm", "-o", folder / "out"});
  EXPECT_LT(Farthest(curve, ReadPoints(folder / "out/aligned.txt").points), 0.05);
  EXPECT_LT(Farthest(curve, curve, Inverse(pose) * StockReadTransform(folder / "out/transform.h5", 2)), 0.05);
}

TEST_P(PointCommands, ADeformationsFilesMovePointsAsAlignDid) {
  const Points points = Sheet(60);
  Points bent = points;
  for (Vec3& point : bent) {
    point[2] += 0.002 * point[0] * point[0];
  }
  const std::string moving = Save("moving.csv", bent);
  Succeed({"align", Save("fixed.csv", points), moving, "--paired", "--transform", "deformable", "-o", folder / "out"});
  const Points aligned = ReadPoints(folder / "out/aligned.csv").points;
  EXPECT_LT(Farthest(points, aligned), 1);
  Succeed({"transform-points", moving, "--transform", folder / "out/inverse.h5", "-o", folder / "again.csv"});
  EXPECT_LT(Farthest(aligned, ReadPoints(folder / "again.csv").points), 1e-4);
}

TEST_P(PointCommands, ACovarianceDiscountsTheLandmarkThatItDoubts) {
  const Points points = Sheet(8);
  Points noisy = points;
  noisy[0][2] += 4;
  std::string rows = "1 0 0 1 0 1e6\n";
  for (std::size_t i = 1; i < points.size(); ++i) {
    rows += "1 0 0 1 0 1\n";
  }
  const Words words{"align", Save("fixed.csv", points), Save("moving.csv", noisy), "--paired", "-o", folder / "out"};
  Run(words);
  EXPECT_GT(Farthest(points, points, StockReadTransform(folder / "out/transform.h5")), 0.3);
  Words weighted = words;
  weighted.insert(weighted.end(), {"--covariance", Text("noise.txt", rows)});
  Run(weighted);
  EXPECT_LT(Farthest(points, points, StockReadTransform(folder / "out/transform.h5")), 0.01);
}

TEST_P(PointCommands, LandmarksAndTheirCovariancesPairUpByName) {
  const std::string fixed = Text("fixed.csv", "label,x,y,z\na,0,0,0\nb,10,0,0\nc,0,20,0\nd,0,0,30\ne,9,9,9\n");
  const std::string moving =
      Text("moving.csv", "label,x,y,z\ne,10,11,16\nextra,50,50,50\nd,1,2,33\nb,11,2,3\na,1,2,3\nc,1,22,3\n");
  std::string noise = "1 0 0 1 0 1e6\n";
  for (int row = 1; row < 6; ++row) {
    noise += "1 0 0 1 0 1\n";
  }
  Run({"align", fixed, moving, "--paired", "--covariance", Text("noise.txt", noise), "-o", folder / "out"});
  const io::PointList aligned = ReadPoints(folder / "out/aligned.csv");
  EXPECT_LT(Farthest(aligned.points, ReadPoints(moving).points, {{}, {{-1, -2, -3}}}), 0.01);
  EXPECT_EQ(aligned.labels, ReadPoints(moving).labels);
}

TEST_P(PointCommands, UnrelatedSetsAreWrittenButDoubtful) {
  Points cloud;
  std::generate_n(std::back_inserter(cloud), 300, [&] { return random.Uniform(0, 50) * random.Direction(); });
  const Outcome outcome =
      Run({"align", Save("fixed.csv", Sheet(300)), Save("moving.csv", cloud), "-o", folder / "out"});
  EXPECT_EQ(outcome.status, 3) << outcome.out << outcome.err;
  EXPECT_TRUE(std::filesystem::exists(folder / "out/aligned.csv"));
}

TEST_P(PointCommands, AlignNamesWhatIsWrong) {
  const std::string good = Save("good.csv", Sheet(30));
  const auto refuse = [&](Words words, const std::string& cause) {
    words.insert(words.begin(), {"align", "-o", folder / "new", good});
    ExpectRefusal(Run(words), 2, cause);
  };
  refuse({Text("a.csv", "x,y,z\n")}, "a.csv' holds no points");
  refuse({Text("a.csv", "1,2,3\n4,5,7\n")}, "a.csv' has too few");
  refuse({Text("a.csv", "1,2,3\n2,4,6\n3,6,9\n4,8,12\n5,10,15\n")}, "line");
  refuse({Text("a.csv", "1,2,3\n4,nan,7\n")}, "line 2, which is NaN");
  refuse({Text("a.csv", "1,2,3\n4,5,7\n1,2\n")}, "2 values on line 3");
  refuse({Text("a.csv", "1,2\n4,5\n1,7\n")}, "a.csv' is 2D");
  refuse({Save("a.csv", Sheet(29)), "--paired"}, "the same number");
  refuse({good, "--covariance", Text("c.txt", "1 1 0\n1 1 0\n0 0 1\n")}, "singular");
  refuse({good, "--covariance", Text("c.txt", "1 0\n0 1\n")}, "for each of the 30 points");
  refuse({good, "--covariance", Text("c.txt", "1 0 0 1 0 1\n"), "--distance", "euclidean"}, "no use for a covariance");
  refuse({folder / "absent.ply"}, "does not exist");
}

ON_BOTH_BACKENDS(PointCommands);

}  // namespace
}  // namespace cudafilters::point_commands_test
