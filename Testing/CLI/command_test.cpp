#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "Testing/CLI/command_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "core/base/fallback.h"
#include "io/transform_file.h"

namespace cudafilters::command_test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::set<std::string> FilesIn(const std::string& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    names.insert(entry.path().filename());
  }
  return names;
}

class Command : public CommandFixture {
 protected:
  void WriteHeads(int dimension) {
    const Index3 size = dimension == 2 ? Index3{120, 110, 1} : Index3{80, 84, 88};
    truth = random.Pose(125, 15, {}, dimension);
    head = Head(random.Grid(size, 2.6, dimension), Contrast::T1);
    StockWrite(head, fixed);
    StockWrite(Head(random.Grid(size, 3, dimension), Contrast::T2, truth), moving, true);
  }

  static Outcome Register(Words arguments, const std::string& variable = "LC_ALL=C") {
    arguments.insert(arguments.begin(), "register");
    return Run(arguments, variable);
  }

  nlohmann::json Report() const { return nlohmann::json::parse(ReadText(out + "/report.json")); }

  std::string fixed = folder / "fixed head é.nii.gz";
  std::string moving = folder / "moving.nrrd";
  std::string out = folder / "new/out";
  TestImage head;
  Affine truth;
};
ON_BOTH_BACKENDS(Command);

TEST_P(Command, WritesFiveFilesThatStockItkAgreesWith) {
  WriteHeads(3);
  const Outcome outcome = Register({fixed, moving, "-o", out});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(FilesIn(out),
              testing::ElementsAre("inverse.h5", "overlay.png", "report.json", "transform.h5", "warped.nii.gz"));
  const Affine found = StockReadTransform(out + "/transform.h5");
  EXPECT_LT(MeanDistance(head.view(), found, truth), 0.25);
  EXPECT_LT(MeanDistance(head.view(), StockReadTransform(out + "/inverse.h5") * found, {}), 1e-9);
  EXPECT_LE(StockWarpDifference(fixed, moving, out), 0.5 + 1e-6);
  const Affine warpedGrid = StockRead(out + "/warped.nii.gz").geometry.IndexToPhysical();
  EXPECT_LT(MeanDistance(head.view(), warpedGrid * head.geometry.PhysicalToIndex(), {}), 1e-3);
  EXPECT_EQ(StockRead(out + "/overlay.png", 2).geometry.size[0], 3 * 360);
  EXPECT_EQ(Report().at("backend"), NameOf(GetParam()));
}

TEST_P(Command, TakesEveryOptionInAnyLetterCase) {
  WriteHeads(2);
  StockWrite(Generate(head.geometry, [](auto, const Vec3& p) { return p[0] < 50; }), folder / "mask.mha");
  io::WriteTransform(truth * random.Pose(5, 4, {}, 2), {}, 2, folder / "start.tfm");
  const Outcome outcome = Register({fixed, moving, "-o", out, "--transform", "Affine", "--metric", "NMI", "--fill",
                                    "-7", "--initial", folder / "start.tfm", "--fixed-mask", folder / "mask.mha",
                                    "--moving-mask", folder / "mask.mha", "--backend", NameOf(GetParam())},
                                   "CUDAFILTERS_BACKEND=nonsense");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(MeanDistance(head.view(), StockReadTransform(out + "/transform.h5", 2), truth), 0.5);
  EXPECT_THAT(StockRead(out + "/warped.nii.gz", 2).voxels, testing::Contains(-7));
  EXPECT_EQ(Report().at("settings").at("transform"), "affine");
  EXPECT_EQ(Report().at("settings").at("metric"), "nmi");
  EXPECT_EQ(Report().at("found_from"), "initial");
  EXPECT_EQ(Report().at("moving").at("mask"), folder / "mask.mha");
}

TEST_P(Command, ADoubtfulResultIsWrittenAndSaysWhy) {
  WriteHeads(2);
  const Outcome outcome = Register({fixed, moving, "-o", out, "--initial", "header", "--iterations", "0"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(FilesIn(out).size(), 5U);
  EXPECT_EQ(Report().at("verdict").at("status"), "doubtful");
  EXPECT_THAT(outcome.err, HasSubstr(Report().at("verdict").at("reasons").at(0).get<std::string>()));
}

TEST_P(Command, GivesTheSameBitsInTwentyProcesses) {
  WriteHeads(2);
  std::set<std::string> answers;
  for (int run = 0; run < 20; ++run) {
    ASSERT_EQ(Register({fixed, moving, "-o", out}, Concat("CUDAFILTERS_THREADS=", 1 + run % 5)).status, 0);
    answers.insert(Report().at("transform").dump() + ReadText(out + "/warped.nii.gz"));
  }
  EXPECT_EQ(answers.size(), 1U);
}

TEST_P(Command, BadInputGetsOneSentenceAndLeavesNothing) {
  WriteHeads(2);
  const std::string zeros = folder / "zeros.nii";
  const std::string volume = folder / "volume.nii";
  const std::string cut = folder / "cut.nii.gz";
  const std::string text = folder / "text.h5";
  StockWrite(Generate(head.geometry, [](auto...) { return 0; }), zeros);
  StockWrite(Head(CentredGrid({20, 20, 20}, {{9, 9, 9}}), Contrast::T1), volume);
  std::ofstream(cut) << ReadText(fixed).substr(0, fs::file_size(fixed) / 2);
  std::ofstream(text) << "no image";
  io::WriteTransform({}, {}, 3, folder / "3d.tfm");
  for (const auto& [arguments, words] : std::vector<std::pair<Words, std::string>>{
           {{folder / "absent.nii", moving}, "absent.nii' does not exist"},
           {{fixed, cut}, "cut.nii.gz' is truncated"},
           {{fixed, text}, "text.h5' is truncated, or holds something other than an image"},
           {{fixed, zeros}, "zeros.nii' is constant"},
           {{fixed, moving, "--fixed-mask", zeros}, "zeros.nii' is empty"},
           {{fixed, volume}, "volume.nii' is 3D"},
           {{fixed, moving, "--initial", text}, "text.h5' is damaged or is not an ITK transform"},
           {{fixed, moving, "--initial", folder / "3d.tfm"}, "is 3D but the images are 2D"},
           {{fixed, moving, "--transform", "wobbly"}, "--transform cannot be 'wobbly'"},
           {{fixed, moving, "--fill", "1e6"}, "fill value"},
           {{fixed}, "MOVING"}}) {
    Words all = arguments;
    all.insert(all.end(), {"-o", out});
    ExpectRefusal(Register(all), 2, words);
  }
  ExpectRefusal(Register({fixed, moving, "-o", text + "/out"}), 2, "cannot be written");
  ExpectRefusal(Register({fixed, moving, "-o", out, "--backend", "cuda"}, "CUDA_VISIBLE_DEVICES=-1"), 1,
                "cuda back end is not usable because");
}

TEST_P(Command, AFailedRunKeepsEarlierOutputsAndNoInputIsReplaced) {
  WriteHeads(2);
  const std::string kept = folder / "kept";
  ASSERT_EQ(Register({fixed, moving, "-o", kept}).status, 0);
  const std::string warped = ReadText(kept + "/warped.nii.gz");
  ExpectRefusal(Register({fixed, kept + "/warped.nii.gz", "-o", kept}), 2, "would replace an input");
  ExpectRefusal(Register({fixed, moving, "-o", kept, "--iterations", "-1"}), 2, "iterations");
  EXPECT_EQ(ReadText(kept + "/warped.nii.gz"), warped);
  EXPECT_EQ(FilesIn(kept).size(), 5U);
}

TEST_P(Command, InfoNamesTheBackEnd) {
  const Outcome outcome = Execute({CommandPath(), "info", "--backend", NameOf(GetParam())});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("back end: " + NameOf(GetParam())));
  EXPECT_THAT(outcome.out, HasSubstr(QueryCuda().usable ? QueryCuda().name : QueryCuda().reason));
  EXPECT_EQ(outcome.out.find("driver needed: ") != std::string::npos, QueryCuda().reason != kNoCudaBuild);
}

}  // namespace
}  // namespace cudafilters::command_test
