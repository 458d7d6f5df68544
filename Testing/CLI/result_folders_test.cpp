#include <future>
#include <nlohmann/json.hpp>
#include <set>

#include "Testing/CLI/files_fixture.h"
#include "Testing/CLI/stock_files.h"
#include "io/output_folder.h"
#include "io/transform_file.h"

namespace cudafilters::result_folders_test {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

class ResultFolders : public FilesFixture {
 protected:
  /// A result whose every file holds `mark`.
  void PublishResult(const Words& names, const std::string& mark, const Words& inputs = {}) const {
    io::OutputFolder(folder / "out", names, inputs).PublishResult([&](const fs::path& staging) {
      for (const std::string& name : names) {
        io::WriteText(mark, staging / name);
      }
      io::WriteText(R"({"cudafilters": ")" + mark + "\"}", staging / "report.json");
    });
  }
  Names Present() const {
    Names names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / "out")) {
      names.insert(entry.path().filename());
    }
    return names;
  }
  nlohmann::json Report() const { return nlohmann::json::parse(ReadText(folder / "out/report.json")); }
};

TEST_P(ResultFolders, ARerunRemovesTheEarlierFilesAndNoneOfTheUsers) {
  PublishResult({"a", "stale", "edited", "linked", "input", "caf\xE9"}, "1");
  Put("out/notes.txt", "mine");
  Put("out/edited", "by the user");
  fs::remove(folder / "out/linked");
  fs::create_symlink(Put("elsewhere", "1"), folder / "out/linked");
  PublishResult({"a", "b"}, "22", {folder / "out/input"});
  EXPECT_EQ(Present(), (Names{"a", "b", "edited", "input", "linked", "notes.txt", "report.json"}));
  EXPECT_EQ(Report()["outputs"], nlohmann::json::parse(R"([{"name": "a", "bytes": 2}, {"name": "b", "bytes": 2}])"));
}

TEST_P(ResultFolders, AResultThatSharesNoFileWithTheEarlierOneRemovesNone) {
  PublishResult({"corrected.nii.gz", "motion.tsv"}, "1");
  PublishResult({"transform.h5"}, "2");
  EXPECT_EQ(Present(), (Names{"corrected.nii.gz", "motion.tsv", "report.json", "transform.h5"}));
}

TEST_P(ResultFolders, OnlyOurOwnReportRemovesFilesAndOnlyBesideIt) {
  Put("out/a", "1");
  Put("above", "1");
  for (const std::string report : {R"({"outputs": [{"name": "a", "bytes": 1}]})", "not JSON", "[1]",
                                   R"({"cudafilters": "1", "outputs": [{"name": "../above", "bytes": 1}, 7]})"}) {
    Put("out/report.json", report);
    PublishResult({"b"}, "2");
    EXPECT_TRUE(fs::exists(folder / "out/a") && fs::exists(folder / "above")) << report;
  }
}

TEST_P(ResultFolders, AReportWithoutAListOwnsWhatWasWrittenWithIt) {
  const fs::file_time_type then = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const auto put = [&](const Words& names, std::chrono::milliseconds later) {
    for (const std::string& name : names) {
      fs::last_write_time(Put("out/" + name, R"({"cudafilters": "0.1.0"})"), then + later);
    }
  };
  put({"report.json", "transform.h5", "inverse.h5", "warped.nii.gz", "overlay.png", "jacobian.nii.gz",
       "warped_labels.nii.gz", "0GenericAffine.mat", "notes.txt"},
      {});
  put({"warped_mine.nii.gz"}, std::chrono::milliseconds(5));
  put({"1Warp.nii.gz"}, std::chrono::seconds(-2));
  PublishResult({"b", "transform.h5"}, "2");
  EXPECT_EQ(Present(), (Names{"1Warp.nii.gz", "b", "notes.txt", "report.json", "transform.h5", "warped_mine.nii.gz"}));
}

TEST_P(ResultFolders, RunsAtOnceNeverMix) {
  for (int round = 0; round < 30; ++round) {
    std::vector<std::future<void>> runs;
    for (const std::string mark : {"1", "2", "3"}) {
      runs.push_back(std::async(std::launch::async, [this, mark] { PublishResult({"a", "b", "own" + mark}, mark); }));
    }
    std::for_each(runs.begin(), runs.end(), [](std::future<void>& run) { run.get(); });
    const auto mark = Report()["cudafilters"].get<std::string>();
    ASSERT_EQ(Present(), (Names{"a", "b", "own" + mark, "report.json"}));
    ASSERT_EQ(ReadText(folder / "out/a") + ReadText(folder / "out/b"), mark + mark);
  }
}

TEST_P(ResultFolders, AReplacedFileKeepsItsMode) {
  PublishResult({"a"}, "1");
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  const fs::perms shared = own | fs::perms::group_read | fs::perms::group_write;
  fs::permissions(folder / "out/a", shared);
  fs::permissions(folder / "out/report.json", own);
  PublishResult({"a"}, "2");
  io::OutputFile(folder / "out/a", {}).Publish([](const fs::path& path) { io::WriteText("3", path); });
  EXPECT_EQ(fs::status(folder / "out/a").permissions(), shared);
  EXPECT_EQ(fs::status(folder / "out/report.json").permissions(), own);
}

TEST_P(ResultFolders, OneCommandsResultReplacesAnothers) {
  const Geometry grid = CentredGrid({20, 20, 20}, {{8, 8, 8}});
  const std::string image = folder / "head.nii";
  StockWrite(Head(grid, Contrast::T1), image);
  const std::string points = Put("tips.csv", "1,2,3\n10,2,3\n1,20,3\n1,2,30\n");
  Run({"register", image, image, "--initial", "header", "--iterations", "0", "--jacobian", "--ants", "--points", points,
       "-o", folder / "out"});
  EXPECT_EQ(Report()["outputs"].size(), 7);
  Succeed({"align", points, points, "--paired", "-o", folder / "out"});
  EXPECT_EQ(Present(), (Names{"aligned.csv", "inverse.h5", "overlay.png", "report.json", "transform.h5"}));
}

TEST_P(ResultFolders, CarriedLabelsAreNeverLost) {
  const Geometry grid = CentredGrid({20, 20, 20}, {{8, 8, 8}});
  const std::string image = folder / "head.nii";
  StockWrite(Head(grid, Contrast::T1), image);
  const std::string start = folder / "start.tfm";
  io::WriteTransform(Affine{{}, {{3, 3, 3}}}, {}, 3, start);
  const auto carry = [&](const Geometry& where) {
    StockWrite(Generate(where, [](const Index3& at, auto) { return at[0] == at[1] && at[2] == 9 ? 1 : 0; }),
               folder / "line.nii");
    return Run({"register", image, image, "--initial", start, "--iterations", "0", "--labels", folder / "line.nii",
                "-o", folder / "out"});
  };
  carry(grid);
  EXPECT_EQ(StockRead(folder / "out/warped_line.nii.gz").voxels, StockRead(folder / "line.nii").voxels);
  Geometry bare;
  bare.size = grid.size;
  ExpectRefusal(carry(bare), 2, "lacks the origin, spacing or direction");
  ExpectRefusal(carry(Moved(grid, {{}, {{500, 0, 0}}})), 2, "lies outside the moving image");
}

TEST_P(ResultFolders, WhatEachReleaseWroteStillGivesItsWarpedImage) {
  if (!fs::exists(DataPath("released"))) {
    GTEST_SKIP() << "There is no data in " << DataPath();
  }
  int results = 0;
  for (const fs::path& report : fs::recursive_directory_iterator(DataPath("released"))) {
    if (report.filename() != "report.json") {
      continue;
    }
    ++results;
    const fs::path result = report.parent_path();
    const auto stated = nlohmann::json::parse(ReadText(report));
    const auto input = [&](const char* role) { return result.parent_path() / stated[role]["name"].get<std::string>(); };
    Succeed({"resample", input("moving"), "--reference", input("fixed"), "--transform", result / "transform.h5",
             "--interpolation", "linear", "-o", folder / "again.nii.gz"});
    const std::vector<float> stored = StockRead(result / "warped.nii.gz").voxels;
    const float tolerance = 1e-5F * *std::max_element(stored.begin(), stored.end());
    EXPECT_THAT(StockRead(folder / "again.nii.gz").voxels, testing::Pointwise(testing::FloatNear(tolerance), stored))
        << result;
    Succeed({"resample", input("fixed"), "--transform", result / "inverse.h5", "-o", folder / "back.nii.gz"});
  }
  EXPECT_GE(results, 3);
}

ON_THE_HOST(ResultFolders);

}  // namespace
}  // namespace cudafilters::result_folders_test
