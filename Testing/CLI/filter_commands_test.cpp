#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "Testing/CLI/command_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/pictures.h"
#include "io/transform_file.h"

namespace cudafilters::filter_commands_test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

class FilterCommands : public CommandFixture {
 protected:
  static void Succeed(const Words& arguments) {
    const Outcome outcome = Run(arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    ASSERT_EQ(outcome.err, "");
  }

  // Writes a 2D image of two equal rows.
  std::string Rows(const std::string& name, std::vector<float> row, bool integers = false) const {
    const auto length = static_cast<std::int64_t>(row.size());
    row.resize(2 * length);
    std::copy_n(row.begin(), length, row.begin() + length);
    StockWrite({CentredGrid({length, 2, 1}, {{1, 1, 1}}, 2), row}, folder / name, integers);
    return folder / name;
  }

  std::vector<float> FirstRow() const {
    TestImage image = StockRead(out, 2);
    image.voxels.resize(image.geometry.size[0]);
    return image.voxels;
  }

  std::string out = folder / "made/out.nrrd";
};
ON_BOTH_BACKENDS(FilterCommands);

double Ramp(const Vec3& p) {
  return Dot(p, {{1, -2, 3}});
}

// Linear interpolation reproduces a ramp, so the output shows where each point was sent.
TEST_P(FilterCommands, ResampleAppliesTransformsInTheOrderListed) {
  const TestImage ramp = Generate(random.Grid({60, 60, 60}, 2), [](auto, const Vec3& p) { return Ramp(p); });
  const Geometry grid = random.Grid({9, 8, 7}, 2);
  const Affine first = random.Pose(40, 5);
  const Affine second = random.Pose(70, 5);
  StockWrite(ramp, folder / "ramp.nii.gz");
  StockWrite(Generate(grid, [](auto...) { return 0; }), folder / "reference.mha");
  io::WriteTransform(first, {}, 3, folder / "first.h5");
  io::WriteTransform(second, {}, 3, folder / "second.tfm");
  io::Image field(CentredGrid({4, 4, 4}, {{50, 50, 50}}), PixelType::Float32, {3, io::PixelKind::Vector});
  const std::array<float, 3> shift{1, 2, -3};
  for (std::size_t at = 0; at < field.size(); at += sizeof(shift)) {
    std::memcpy(field.data() + at, shift.data(), sizeof(shift));
  }
  io::WriteImage(field, folder / "field.nii.gz");

  Succeed({"resample", folder / "ramp.nii.gz", "-o", out, "--reference", folder / "reference.mha", "--transform",
           folder / "first.h5", "--inverse-transform", folder / "second.tfm", "--transform", folder / "field.nii.gz"});
  const TestImage expected = Generate(grid, [&](auto, const Vec3& p) {
    return Ramp(Inverse(second)(first(p)) + Vec3{{1, 2, -3}});
  });
  EXPECT_THAT(StockRead(out).voxels, Pointwise(FloatNear(1e-3F), expected.voxels));
}

TEST_P(FilterCommands, ResampleNeedsOnlyTheHeaderOfAReference) {
  const Geometry grid = random.Grid({29, 28, 27}, 2);
  StockWrite(Generate(random.Grid({9, 8, 7}, 2), [](auto...) { return 1; }), folder / "ones.nii");
  for (const std::string name : {"reference.nii", "reference.nrrd", "reference.mha"}) {
    StockWrite(Generate(grid, [&](auto...) { return random.Uniform(0, 1); }), folder / name);
    std::filesystem::resize_file(folder / name, 2000);
    Succeed({"resample", folder / "ones.nii", "-o", out, "--reference", folder / name});
    EXPECT_TRUE(IsSameGrid(StockRead(out).geometry, grid)) << name;
  }
}

TEST_P(FilterCommands, ThreadsFollowTheOptionAndThenTheVariables) {
  const auto threads = [](Words words, const Words& options = {}) {
    words.insert(words.begin(),
                 {"CUDAFILTERS_THREADS=", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=", "OMP_NUM_THREADS=37,2"});
    words.insert(words.end(), {CommandPath(), "info"});
    words.insert(words.end(), options.begin(), options.end());
    return Execute(words).out;
  };
  EXPECT_THAT(threads({}), testing::HasSubstr("37 threads"));
  EXPECT_THAT(threads({"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=35"}), testing::HasSubstr("35 threads"));
  EXPECT_THAT(threads({"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=35", "CUDAFILTERS_THREADS=33"}),
              testing::HasSubstr("33 threads"));
  EXPECT_THAT(threads({"CUDAFILTERS_THREADS=33"}, {"--threads", "31"}), testing::HasSubstr("31 threads"));
  ExpectRefusal(Run({"smooth", "a.nii", "-o", out, "--sigma", "1", "--threads", "0"}), 2, "--threads cannot be 0");
}

TEST_P(FilterCommands, BadSettingsAreRefusedBeforeAnyFileIsRead) {
  const std::string absent = folder / "absent.nii";
  ExpectRefusal(Run({"register", absent, absent, "-o", folder / "new", "--smoothness", "2"}), 2, "has no effect");
  ExpectRefusal(Run({"align", absent, absent, "-o", folder / "new", "--transform", "bspline"}), 2,
                "--transform cannot be 'bspline'; choose one of rigid|similarity|affine|deformable.");
}

TEST_P(FilterCommands, ResampleKeepsTheFieldOfViewAndRoundsToThePixelType) {
  const std::string row = Rows("row.nrrd", {0, 7}, true);
  Succeed({"resample", row, "-o", out, "--spacing", "0.5,1"});
  EXPECT_THAT(FirstRow(), ElementsAre(0, 2, 5, 7));
  EXPECT_EQ(io::ReadImage({out}).type(), PixelType::Int16);
  Succeed({"resample", row, "-o", out, "--spacing", "0.5", "--output-type", "Float32"});
  EXPECT_THAT(FirstRow(), ElementsAre(0, 1.75, 5.25, 7));
  Succeed({"resample", row, "--interpolation", "nearest", "--spacing", "0.5", "-o", folder / "detached.mhd"});
  EXPECT_THAT(StockRead(folder / "detached.mhd", 2).voxels, testing::Each(testing::AnyOf(0, 7)));
}

TEST_P(FilterCommands, ConvolveFlipsTheKernelByEveryMethodAndBoundary) {
  const std::string row = Rows("row.nii", {1, 0, 0, 5}, true);
  StockWrite({CentredGrid({3, 1, 1}, {{1, 1, 1}}, 2), {1, 2, 0.5}}, folder / "kernel.nii");
  for (const std::string method : {"auto", "direct", "separable", "fft"}) {
    Succeed({"convolve", row, folder / "kernel.nii", "-o", out, "--method", method, "--boundary", "periodic"});
    EXPECT_THAT(FirstRow(), Pointwise(FloatNear(1e-4F), std::vector{4.5F, 0.5F, 5.F, 11.F})) << method;
  }
  Succeed({"convolve", row, folder / "kernel.nii", "-o", out, "--normalize"});
  EXPECT_NEAR(FirstRow().back(), 15 / 3.5, 1e-5);
}

TEST_P(FilterCommands, SmoothTakesSigmaInMillimetres) {
  const auto blob = [grid = CentredGrid({61, 41, 31}, {{0.7, 1, 1.5}})](double variance) {
    return Generate(
        grid, [=](auto, const Vec3& p) { return std::exp(-Dot(p, p) / (2 * variance)) / std::pow(variance, 1.5); });
  };
  StockWrite(blob(9), folder / "blob.nii");
  Succeed({"smooth", folder / "blob.nii", "--sigma", "2", "-o", out});
  EXPECT_THAT(StockRead(out).voxels, Pointwise(FloatNear(1e-5F), blob(13).voxels));
}

TEST_P(FilterCommands, HistogramCountsOneImageOrPairsTwo) {
  const std::string first = Rows("first.nrrd", {0, 1, 2, 4, kNaN});
  const std::string second = Rows("second.nrrd", {9, 9, 3, 3, 3});
  const std::string json = folder / "out.json";
  Succeed({"histogram", first, "--bins", "2", "--range", "-2", "2", "-o", json, "--plot", folder / "one.png"});
  EXPECT_EQ(nlohmann::json::parse(ReadText(json)).at("counts"), nlohmann::json({0, 6}));
  EXPECT_EQ(nlohmann::json::parse(ReadText(json)).at("edges"), nlohmann::json({-2, 0, 2}));
  Succeed({"histogram", first, second, "--bins", "2", "-o", json, "--plot", folder / "two.png"});
  EXPECT_EQ(nlohmann::json::parse(ReadText(json)).at("counts"), nlohmann::json::parse("[[0, 4], [4, 0]]"));
  EXPECT_NEAR(nlohmann::json::parse(ReadText(json)).at("mutual_information"), std::log(2), 1e-12);
  for (const std::string plot : {"one.png", "two.png"}) {
    const std::vector<float> greys = StockRead(folder / plot, 2).voxels;
    EXPECT_GE(std::set(greys.begin(), greys.end()).size(), 3U);
  }
}

TEST_P(FilterCommands, BadInputGetsOneSentenceAndLeavesNothing) {
  const std::string row = Rows("row.nrrd", {1, 2, 3}, true);
  const std::string balanced = Rows("balanced.nrrd", {1, -1});
  const std::string volume = folder / "volume.nrrd";
  StockWrite(Generate(CentredGrid({3, 3, 3}, {{1, 1, 1}}), [](auto...) { return 1; }), volume);
  const std::string fslWarp = folder / "warp.nrrd";
  io::WriteText("NRRD0004\ntype: float\ndimension: 4\nsizes: 2 1 1 3\nencoding: ascii\n\n1 2 3 4 5 6\n", fslWarp);
  for (const auto& [arguments, words] : std::vector<std::pair<Words, std::string>>{
           {{"resample", row, "--spacing", "0"}, "--spacing cannot be 0"},
           {{"resample", row, "--spacing", "1e-9"}, "give a larger size"},
           {{"resample", row, "--reference", volume}, "is 3D"},
           {{"resample", row, "--transform", balanced}, "no 2D displacement field"},
           {{"resample", row, "--fill", "0.5"}, "--fill 0.5 does not fit"},
           {{"convolve", row, balanced, "--normalize"}, "balanced.nrrd"},
           {{"resample", row, "--transform", folder / "."}, "is a folder; give a file"},
           {{"resample", volume, "--transform", fslWarp}, "holds 3 volumes, as a warp of FSL's"},
           {{"smooth", row, "--sigma", "-1"}, "-1"},
           {{"smoth", row}, "'smoth' is not a command"},
           {{"histogram", row, "--bins", "2", "--plot", folder / "a.pdf"}, "--plot"},
           {{"histogram", row, "--bins", "0"}, "bins"},
           {{"histogram", row, "--bins", "4", "--range", "5", "1"}, "range"},
           {{"histogram", row, balanced, "--bins", "4"}, "not on the grid"}}) {
    Words all = arguments;
    all.insert(all.end(), {"-o", folder / "new/out.nrrd"});
    ExpectRefusal(Run(all), 2, words);
  }
  ExpectRefusal(Run({"resample", volume, "-o", folder / "new/out.png"}), 2, "cannot hold a volume");
  ExpectRefusal(Run({"resample", volume, "--output-type", "int16", "-o", folder / "new/out.dcm"}), 2,
                "Secondary Capture");
  ExpectRefusal(Run({"smooth", row, "--sigma", "1", "-o", folder / "new/out.dcm"}), 2, "cannot hold float pixels");
  ExpectRefusal(Run({"resample", volume, "-o", folder / "new/out.unknown"}), 2, "writes no format");
  ExpectRefusal(Run({"smooth", row, "--sigma", "1", "-o", row}), 2, "would replace an input");
}

TEST_P(FilterCommands, NumbersAreDecimalAndHaveNoCommas) {
  const std::string json = folder / "out.json";
  Succeed({"histogram", Rows("row.nrrd", {1, 2}), "--bins", "010", "--range", "-00.5", "+09.5", "-o", json});
  EXPECT_EQ(nlohmann::json::parse(ReadText(json)).at("edges").size(), 11U);
  EXPECT_EQ(nlohmann::json::parse(ReadText(json)).at("edges").at(1), 0.5);
  for (Words words : std::vector<Words>{{"register", "a", "b", "--iterations"},
                                        {"register", "a", "b", "--fill"},
                                        {"register", "a", "b", "--smoothness"},
                                        {"register", "a", "b", "--fixed-volume"},
                                        {"register", "a", "b", "--moving-volume"},
                                        {"register", "a", "b", "--channel", "c", "d"},
                                        {"stabilize", "a", "--fill"},
                                        {"resample", "a", "--fill"},
                                        {"smooth", "a", "--sigma"},
                                        {"histogram", "a", "--bins"},
                                        {"histogram", "a", "--bins", "2", "--volume"},
                                        {"histogram", "a", "--bins", "2", "--range", "1"},
                                        {"align", "a", "b", "--stiffness"},
                                        {"mahalanobis", "a", "b", "--regularize"},
                                        {"mahalanobis", "a", "b", "--neighbours"},
                                        {"intersect", "a", "--min"},
                                        {"intersect", "a", "--best"}}) {
    words.insert(words.end(), {"2,5", "-o", folder / "new/out"});
    ExpectRefusal(Run(words), 2, "'2,5' is not one number");
  }
}

TEST_P(FilterCommands, OutputsKeepColourAndLabelsOrSayWhatIsLost) {
  io::WritePng({10, 20, 30, 10, 20, 30, 10, 20, 30, 10, 20, 30}, 2, folder / "colour.png");
  Succeed({"smooth", folder / "colour.png", "--sigma", "1", "-o", folder / "colour.nii.gz"});
  EXPECT_NEAR(io::ReadImage({folder / "colour.nii.gz", "It", 2}).view().pixels.Load({}), 30, 1e-4);
  ExpectRefusal(Run({"smooth", folder / "colour.png", "--sigma", "1", "-o", folder / "new/a.png"}), 2, "--output-type");

  io::Image labels = io::ReadImage({Rows("labels.nrrd", {0, 7}, true)});
  labels.layout.segmentation = true;
  io::WriteImage(labels, folder / "labels.nii.gz");
  Succeed({"resample", "--spacing", "0.5", folder / "labels.nii.gz", "-o", out});
  EXPECT_THAT(FirstRow(), ElementsAre(0, 0, 7, 7));
  for (const std::string name : {"A.MHA", "B.NII.GZ"}) {
    Succeed({"resample", out, "-o", folder / name});
    EXPECT_TRUE(fs::exists(folder / name));
  }

  StockWrite(Generate(random.Grid({5, 5, 5}, 1), [](auto...) { return 1; }), folder / "oblique.mhd");
  EXPECT_THAT(Run({"resample", folder / "oblique.mhd", "-o", folder / "a.vtk"}).err,
              testing::HasSubstr("lies elsewhere"));
  ExpectRefusal(Run({"resample", folder / "oblique.mhd", "-o", folder / "oblique.nhdr"}), 2, "would replace an input");
}

TEST_P(FilterCommands, ResampleKeepsVolumesComponentsAndSegments) {
  if (!fs::exists(DataPath("ordinary"))) {
    GTEST_SKIP() << "No test data at " << DataPath();
  }
  for (const std::string name : {"nifti/example4d.nii.gz", "nrrd/multishell-DWI-451dir.nhdr"}) {
    const io::Image before = io::ReadWholeImage(DataPath("ordinary/" + name));
    Succeed({"resample", before.name, "-o", folder / "same.nii"});
    const io::Image after = io::ReadWholeImage(folder / "same.nii");
    ASSERT_EQ(after.size(), before.size());
    for (const std::int64_t volume : {std::int64_t{0}, after.layout.Volumes() - 1}) {
      const io::Image expected = io::ReadImage({before.name, "It", volume});
      EXPECT_EQ(std::memcmp(after.view(volume).pixels.data, expected.data(), expected.size()), 0) << name;
    }
  }
  const auto labelsOf = [](const io::Image& image) { return std::set(image.data(), image.data() + image.size()); };
  const io::Image before = io::ReadWholeImage(DataPath("ordinary/slicer/SegmentationOverlapping.seg.nrrd"));
  Succeed({"resample", before.name, "--spacing", "4", "-o", folder / "fine.seg.nrrd"});
  const io::Image after = io::ReadWholeImage(folder / "fine.seg.nrrd");
  EXPECT_EQ(after.layout.components, 2);
  EXPECT_EQ(labelsOf(after), labelsOf(before));
  EXPECT_EQ(after.layout.segments.at("Segment1_Name"), before.layout.segments.at("Segment1_Name"));
  EXPECT_THAT(after.layout.segments.at("Segment1_Extent"), testing::EndsWith(Concat(" ", after.geometry.size[2] - 1)));
}

}  // namespace
}  // namespace cudafilters::filter_commands_test
