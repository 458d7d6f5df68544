#include <cstring>

#include "Testing/CLI/recipe.h"
#include "Testing/CLI/stock_files.h"
#include "Testing/Support/moving_series.h"
#include "io/image_reader.h"
#include "io/image_writer.h"

namespace cudafilters::stabilize_command_test {
namespace {

using testing::HasSubstr;

class StabilizeCommand : public RecipeFixture {
 protected:
  std::string Write(const std::string& name) {
    io::Image image(series.geometry, PixelType::Float32, {1, io::PixelKind::Scalar, {{series.size(), 2.5, 0}}});
    std::memcpy(image.data(), series.voxels.data(), image.size());
    io::WriteImage(image, folder / name);
    return folder / name;
  }

  // The rows of motion.tsv, with 0 for "n/a".
  static std::vector<std::array<double, 8>> Rows(const std::string& output) {
    std::istringstream table(ReadText(output + "/motion.tsv"));
    std::string cell;
    std::getline(table, cell);
    std::vector<std::array<double, 8>> rows;
    for (int i = 0; table >> cell; ++i) {
      rows.resize(i / 8 + 1);
      rows.back()[i % 8] = cell == "n/a" ? 0 : std::stod(cell);
    }
    return rows;
  }

  static double Difference(const TestImage& a, const TestImage& b) {
    double squares = 0;
    for (std::size_t i = 0; i < a.voxels.size(); ++i) {
      squares += std::pow(a.voxels[i] - b.voxels.at(i), 2);
    }
    return std::sqrt(squares / static_cast<double>(a.voxels.size()));
  }

  TestSeries series{CentredGrid({56, 68, 56}, {{3.2, 3.2, 3.2}})};
};
ON_BOTH_BACKENDS(StabilizeCommand);

TEST_P(StabilizeCommand, TheManualsRecipeWorks) {
  if (!HasManual()) {
    GTEST_SKIP() << "No manual at " << CUDAFILTERS_MANUAL;
  }
  for (const double shift : {0.0, 2.0, 6.0}) {
    series.AddHead({{}, {{0, shift, 0}}});
  }
  const std::string bold = Write("bold.nii.gz");
  const TestImage t1 = Head(CentredGrid({60, 72, 60}, {{3, 3, 3}}), Contrast::T1, {{}, {{5, 0, 0}}});
  StockWrite(t1, folder / "t1.nii.gz");

  for (const Outcome& outcome : RunRecipe("stabilize.md", "## Recipe")) {
    EXPECT_THAT(outcome.out, HasSubstr("Aligned 3 volumes"));
  }

  const auto rows = Rows(folder / "steady");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_NEAR(rows[0][1], -2, 0.1);
  EXPECT_NEAR(rows[2][6], 4, 0.2);
  TestImage ideal = StockReadVolume(bold, 2);
  Resample(series.view()[2], MutableViewOf(ideal.voxels.data(), series.geometry),
           {Affine{{}, {{0, 4, 0}}}, Interpolation::BSpline}, context);
  EXPECT_LT(Difference(StockReadVolume(folder / "steady/corrected.nii.gz", 2), ideal),
            Difference(StockReadVolume(bold, 2), ideal) / 20);
  EXPECT_EQ(io::ReadWholeImage(folder / "steady/corrected.nii.gz").layout.series.at(0).spacing, 2.5);
  EXPECT_TRUE(io::ReadWholeImage(folder / "steady/motion.png").layout.IsColour());
  EXPECT_NEAR(Rows(folder / "first").at(2)[1], 6, 0.1);
  EXPECT_NEAR(Rows(folder / "on_t1").at(2)[0], -5, 0.4);
  EXPECT_EQ(StockReadVolume(folder / "on_t1/corrected.nii.gz", 2).geometry.size, t1.geometry.size);
}

TEST_P(StabilizeCommand, WritesItsOutputsAndExitsWith3ForABlankVolume) {
  series.AddHead({});
  series.AddHead({});
  series.Add(std::vector<float>(series.geometry.Voxels()), {});
  const Outcome outcome = Run({"stabilize", Write("gap.nrrd"), "-o", folder / "out", "--output-type", "int16"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.err, "cudafilters: The alignment is doubtful: for volume 2, it is blank.\n");
  EXPECT_EQ(Rows(folder / "out").at(2)[7], 1);
  EXPECT_THAT(ReadText(folder / "out/report.json"), HasSubstr("\"status\": \"doubtful\""));
  EXPECT_EQ(io::ReadWholeImage(folder / "out/corrected.nii.gz").type(), PixelType::Int16);
}

TEST_P(StabilizeCommand, RefusesInOneSentence) {
  series.AddHead({});
  const std::string one = Write("one.nii");
  series.AddHead({});
  const std::string two = Write("two.nii");
  const std::string output = folder / "new";
  ExpectRefusal(Run({"stabilize", one, "-o", output}), 2, "holds a single volume");
  ExpectRefusal(Run({"stabilize", two, "-o", output, "--reference", "2"}), 2, "has no volume 2");
  ExpectRefusal(Run({"stabilize", two, "-o", output, "--reference", "mean"}), 2, "The reference image 'mean'");
  ExpectRefusal(Run({"stabilize", two, "-o", output, "--reference", two}), 2, "holds 2 volumes");
}

TEST_P(StabilizeCommand, RealSeriesMoveLittleAndBecomeNoLessSteady) {
  if (!std::filesystem::exists(DataPath("ordinary"))) {
    GTEST_SKIP() << "No test data at " << DataPath();
  }
  for (const char* name : {"functional.nii", "example4d.nii.gz"}) {
    const std::string path = DataPath("ordinary/nifti/") + name;
    const Outcome outcome = Run({"stabilize", path, "-o", folder / name, "--reference", "0"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const std::string corrected = folder / name + "/corrected.nii.gz";
    const TestImage first = StockReadVolume(path, 0);
    EXPECT_LT(Difference(StockReadVolume(corrected, 0), first), 0.01);
    const auto rows = Rows(folder / name);
    double before = 0;
    double after = 0;
    for (int volume = 1; volume < static_cast<int>(rows.size()); ++volume) {
      EXPECT_LT(rows[volume][6], first.geometry.spacing[0] / 2);
      before += Difference(StockReadVolume(path, volume), first);
      after += Difference(StockReadVolume(corrected, volume), first);
    }
    EXPECT_LT(after, before) << name;
  }
}

}  // namespace
}  // namespace cudafilters::stabilize_command_test
