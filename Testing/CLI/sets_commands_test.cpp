#include "Testing/CLI/command_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "Testing/Support/plain_grid.h"
#include "io/image_writer.h"
#include "itkCudaLabelOverlapImageFilter.h"
#include "itkLabelOverlapMeasuresImageFilter.h"

namespace cudafilters::sets_commands_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SetsCommands : public CommandFixture {
 protected:
  std::string Save(const std::string& name, const std::string& text) const {
    io::WriteText(text, folder / name);
    return folder / name;
  }

  Outcome Intersect(const std::string& text, const std::string& output, Words words = {}) const {
    words.insert(words.begin(), {"intersect", Save("sets.txt", text), "-o", folder / output});
    return Run(words);
  }

  /// The rows of the table that `overlap` writes, without their volumes and distances.
  std::string Overlap(const std::string& first, const std::string& second, Words words = {}) const {
    words.insert(words.begin(), {"overlap", first, second, "-o", folder / "overlap.csv"});
    const Outcome outcome = Run(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const std::string header =
        "label_a,label_b,intersection,dice,jaccard,volume_a_mm3,volume_b_mm3,mean_surface_distance_mm,hausdorff95_mm\n";
    const std::string table = ReadText(folder / "overlap.csv");
    EXPECT_THAT(table, testing::StartsWith(header));
    std::istringstream lines(table.substr(header.size()));
    std::string rows;
    for (std::string line; std::getline(lines, line); rows += line + '\n') {
      for (int column = 0; column < 4; ++column) {
        line.erase(line.rfind(','));
      }
    }
    return rows;
  }

  /// Four voxels in a row, with `layers` values each.
  std::string Segmentation(const std::string& name, int layers, const std::string& fields, const std::string& values) {
    return Save(name, Concat("NRRD0004\ntype: long long\ndimension: 4\nspace: left-posterior-superior\nsizes: ", layers,
                             " 4 1 1\nspace directions: none (1,0,0) (0,1,0) (0,0,1)\n",
                             "kinds: list domain domain domain\nencoding: ascii\n", fields, "\n", values, "\n"));
  }
};
ON_BOTH_BACKENDS(SetsCommands);

TEST_P(SetsCommands, WriteAMatrixThatItkReads) {
  for (const char* text : {"1 2 3 3\n\n3 9000000000000\n", "\xEF\xBB\xBF# Sets\r\n1,2,3.0\r\n,,\r\n\"3\", 90,\r\n",
                           "1;2e+00;+3\r \r3\t4"}) {
    const Outcome outcome = Intersect(text, "out.nrrd");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("counts as an empty set"));
    EXPECT_THAT(StockRead(folder / "out.nrrd", 2).voxels, ElementsAre(3, 0, 1, 0, 0, 0, 1, 0, 2));
  }
  const Words options{"--against", Save("other.txt", "1\n1 2 3\n7\n"), "--measure", "dice", "--skip-empty"};
  EXPECT_EQ(Intersect("1 2 3\n\n7\n", "out.nrrd", options).err, "");
  const TestImage dice = StockRead(folder / "out.nrrd", 2);
  EXPECT_EQ(dice.geometry.size, (Index3{3, 2, 1}));
  EXPECT_THAT(dice.voxels, ElementsAre(0.5, 1, 0, 0, 0, 1));
}

TEST_P(SetsCommands, ListPairs) {
  const std::string sets = "1 2 3 4\n1\n1 2 3 4\n8\n";
  const std::string header = "set_a,set_b,intersection,dice,jaccard\n";
  Intersect(sets, "out.csv", {"--measure", "jaccard", "--min", "0.3"});
  EXPECT_EQ(ReadText(folder / "out.csv"), header + "0,2,4,1,1\n");
  Intersect(sets, "out.csv", {"--best", "1"});
  EXPECT_EQ(ReadText(folder / "out.csv"), header + "0,2,4,1,1\n1,0,1,0.4,0.25\n2,0,4,1,1\n");
}

TEST_P(SetsCommands, NameWhatIsWrongWithSets) {
  const auto refuses = [&](const std::string& text, const std::string& words) {
    ExpectRefusal(Intersect(text, "new/out.nrrd"), 2, words);
  };
  refuses("1 2\n# Note\n3 -4\n", "'-4' on line 3, which is negative");
  refuses("1\r\n2 x7\r\n", "'x7' on line 2, which is not a whole number");
  refuses("1.5\n", "'1.5' on line 1");
  refuses("1\n#N/A,2\n", "'#N/A' on line 2");
  refuses("1,234;5\n", "'1,234' on line 1, which could be one number or two");
  refuses("9223372036854775808\n", "too large");
  refuses("1.23457E+11\n", "may have been rounded");
  refuses("12.000\n", "'12.000' on line 1");
  refuses("# Nothing\n", "holds no sets");
  refuses(std::string(8'000'000, '\n'), "8000000 by 8000000 needs 256000.00 GB and its disk has only");
  ExpectRefusal(Intersect("1\n", "new/out.png"), 2, "give a .nrrd file");
  ExpectRefusal(Intersect("1\n", "new/out.nrrd", {"--best", "1"}), 2, "give a .csv");
  ExpectRefusal(Intersect("1\n", "new/out.csv", {"--min", "-1"}), 2, "minimum count cannot be -1");
}

TEST_P(SetsCommands, OverlapLabels) {
  const std::string a = Segmentation("a.nrrd", 1, "", "0 -3 9007199254740993 9007199254740993");
  const std::string b = Segmentation("b.nrrd", 1, "", "0 2 2 2");
  const std::string rows = "-3,2,1,0.5,0.3333333333333333\n9007199254740993,2,2,0.8,0.6666666666666666\n";
  EXPECT_EQ(Overlap(a, b), rows);
  EXPECT_THAT(Overlap(a, b, {"--background"}), HasSubstr("\n0,0,1,1,1\n"));
}

TEST_P(SetsCommands, AMissedOrSpuriousStructureHasARow) {
  const std::string manual = Segmentation("a.nrrd", 1, "", "1 2 3 0");
  EXPECT_EQ(Overlap(manual, Segmentation("b.nrrd", 1, "", "1 0 3 4")), "1,1,1,1,1\n3,3,1,1,1\n2,2,0,0,0\n4,4,0,0,0\n");
  EXPECT_THAT(Overlap(manual, Segmentation("c.nrrd", 1, "", "1 3 3 0")), HasSubstr("\n2,2,0,0,0\n"));
  EXPECT_EQ(Overlap(manual, Segmentation("d.nrrd", 1, "", "7 0 9 0")), "1,7,1,1,1\n3,9,1,1,1\n2,2,0,0,0\n");
}

TEST_P(SetsCommands, OverlapLayersAndKeepNamesAsText) {
  const auto segment = [](int number, const std::string& name, int layer, int label) {
    const std::string key = Concat("Segment", number, "_");
    return Concat(key, "ID:=S", number, "\n", key, "Name:=", name, "\n", key, "Layer:=", layer, "\n", key,
                  "LabelValue:=", label, "\n");
  };
  const std::string layered = Segmentation(
      "a.seg.nrrd", 2, segment(0, "=SUM(1,\"2\")", 0, 1) + segment(1, "rib", 0, 2) + segment(2, "rib", 1, 1),
      "1 1  2 1  0 1  0 1");
  const std::string old =
      Segmentation("b.seg.nrrd", 2, "Segment0_ID:=x\nSegment1_ID:=y\nSegment1_Name:=@all\n", "0 1  0 1  0 1  0 1");
  EXPECT_EQ(Overlap(layered, old),
            "\"'=SUM(1,\"\"2\"\")\",'@all,1,0.4,0.25\nrib (layer 0 label 2),'@all,1,0.4,0.25\n"
            "rib (layer 1 label 1),'@all,4,1,1\n");
}

TEST_P(SetsCommands, NameWhatIsWrongWithLabelMaps) {
  const auto refuses = [&](const Geometry& grid, double value, const std::string& words) {
    StockWrite(Generate(PlainGrid(3, {4, 3, 2}), [](auto...) { return 1; }), folder / "a.nrrd");
    StockWrite(Generate(grid, [&](auto...) { return value; }), folder / "b.nrrd");
    ExpectRefusal(Run({"overlap", folder / "a.nrrd", folder / "b.nrrd", "-o", folder / "new/out.csv"}), 2, words);
  };
  refuses(PlainGrid(3, {4, 3, 3}), 1, "b.nrrd' is not on the grid of");
  refuses(Moved(PlainGrid(3, {4, 3, 2}), {{}, {{0.5, 0, 0}}}), 1, "b.nrrd' is not on the grid of");
  refuses(PlainGrid(3, {4, 3, 2}), 0.5, "b.nrrd' holds a value that is not a whole number");
}

TEST_P(SetsCommands, SeeEveryLayerOfASlicerFile) {
  const std::string path = DataPath("ordinary/slicer/SegmentationOverlapping.seg.nrrd");
  if (!std::filesystem::exists(path)) {
    GTEST_SKIP() << path << " is absent";
  }
  const std::string rows = Overlap(path, path);
  EXPECT_THAT(rows, testing::ContainsRegex("^ribs,ribs,[0-9]+,1,1\n"));
  EXPECT_THAT(rows, testing::ContainsRegex("\noverlapping sphere,overlapping sphere,[0-9]+,1,1\n"));
  EXPECT_THAT(rows, testing::ContainsRegex("\nright lung,overlapping sphere,[0-9]+,0\\."));
}

TEST_P(SetsCommands, MeasureBrainsAsStockItkDoes) {
  if (!std::filesystem::exists(DataPath("brains"))) {
    GTEST_SKIP() << DataPath("brains") << " is absent";
  }
  using Labels = itk::Image<unsigned char, 3>;
  const auto read = [](const std::string& name) {
    const TestImage file = StockRead(DataPath("brains/" + name + "_labels.nii.gz"));
    auto image = Labels::New();
    itk::CudaFiltersBridge::SetGeometry(*image, PlainGrid(3, file.geometry.size));
    image->Allocate();
    std::copy(file.voxels.begin(), file.voxels.end(), image->GetBufferPointer());
    return image;
  };
  const auto stock = itk::LabelOverlapMeasuresImageFilter<Labels>::New();
  const auto ours = itk::CudaLabelOverlapImageFilter<Labels>::New();
  ours->SetBackend(GetParam());
  const auto measures = [](const auto& filter, auto... label) {
    return std::vector<double> {
      filter->GetDiceCoefficient(label...), filter->GetJaccardCoefficient(label...),
          filter->GetVolumeSimilarity(label...), filter->GetFalseNegativeError(label...),
#if ITK_VERSION_MAJOR > 5 || ITK_VERSION_MINOR >= 4  // Earlier versions define the first otherwise, or lack the second.
          filter->GetFalsePositiveError(label...), filter->GetFalseDiscoveryRate(label...)
#endif
    };
  };
  const Labels::Pointer source = read("01");
  for (const char* name : {"03", "04"}) {
    const Labels::Pointer target = read(name);
    const auto update = [&](const auto& filter) {
      filter->SetSourceImage(source);
      filter->SetTargetImage(target);
      filter->Update();
    };
    update(stock);
    update(ours);
    ASSERT_THAT(ours->GetSourceLabels(), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(measures(ours), testing::Pointwise(testing::DoubleEq(), measures(stock)));
    EXPECT_EQ(ours->GetTotalOverlap(), stock->GetTotalOverlap());
    for (const int label : {0, 1, 2, 3}) {
      EXPECT_THAT(measures(ours, label), testing::Pointwise(testing::DoubleEq(), measures(stock, label)));
      EXPECT_EQ(ours->GetTargetOverlap(label), stock->GetTargetOverlap(label));
    }
  }
}

}  // namespace
}  // namespace cudafilters::sets_commands_test
