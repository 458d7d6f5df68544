#include "Testing/CLI/recipe.h"
#include "Testing/CLI/stock_files.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/point_scenes.h"
#include "Testing/Support/warps.h"
#include "io/image_writer.h"
#include "io/point_file.h"
#include "io/transform_file.h"

namespace cudafilters::recipes_test {
namespace {

class Recipes : public RecipeFixture {
 protected:
  void SetUp() override {
    if (!HasManual()) {
      GTEST_SKIP() << "No manual at " << CUDAFILTERS_MANUAL;
    }
    RecipeFixture::SetUp();
  }

  const Geometry wide = CentredGrid({56, 64, 56}, {{3.6, 3.6, 3.6}});
};
ON_BOTH_BACKENDS(Recipes);

TEST_P(Recipes, TheDoseFollowsThePlanningCt) {
  const auto ct = [](const Geometry& grid, const Affine& pose) {
    TestImage image = Head(grid, Contrast::T1, pose);
    const float brightest = *std::max_element(image.voxels.begin(), image.voxels.end());
    for (float& value : image.voxels) {
      value = 2000 * value / brightest - 1000;
    }
    return image;
  };
  const auto dose = [](const Vec3& point) { return 60 * std::exp(-Dot(point, point) / 2000); };
  const Affine pose = random.Pose(5, 15);
  const Geometry cone = CentredGrid({40, 40, 80}, {{3, 3, 3}});
  StockWrite(ct(wide, {}), folder / "planning_ct.nii.gz", true);
  StockWrite(ct(cone, pose), folder / "cone_beam.nii.gz", true);
  StockWrite(Generate(wide, [&](auto, const Vec3& point) { return dose(point); }), folder / "dose.nii.gz");

  ASSERT_EQ(RunRecipe("recipes.md", "## Radiotherapy").size(), 2);
  const TestImage expected = Generate(cone, [&](auto, const Vec3& point) { return dose(Inverse(pose)(point)); });
  EXPECT_THAT(StockRead(folder / "dose_today.nii.gz").voxels,
              testing::Pointwise(testing::FloatNear(1), expected.voxels));
  const std::vector<float> warped = StockRead(folder / "today/warped.nii.gz").voxels;
  EXPECT_EQ(warped.front(), -1000);
  EXPECT_EQ(warped.back(), -1000);
}

TEST_P(Recipes, AnAtlasLabelsBothVisits) {
  const auto region = [](const Vec3& point) { return Norm(point) > 55 ? 0 : point[1] > 0 ? 1 : 2; };
  const TestImage atlas = Head(wide, Contrast::T1);
  const Waves anatomy(random, 100, 3.5);
  const TestImage head = Rescan(atlas.view(), anatomy, 0.1, 0.01, random);
  const Affine visit = random.Pose(20, 15);
  const TestImage later{Moved(wide, visit), Rescan(atlas.view(), anatomy, 0.1, 0.01, random).voxels};
  StockWrite(atlas, folder / "atlas.nii.gz");
  StockWrite(Generate(wide, [&](auto, const Vec3& point) { return region(point); }), folder / "regions.nii.gz", true);
  StockWrite(head, folder / "head.nii.gz");
  StockWrite(later, folder / "later.nii.gz");

  ASSERT_EQ(RunRecipe("recipes.md", "## Labelling by an atlas").size(), 3);
  const TestImage truth = Generate(wide, [&](auto, const Vec3& point) { return region(anatomy(point)); });
  const double unmoved = MeanDice(truth.view(), StockRead(folder / "regions.nii.gz").view(), {}, context);
  const double bound = (1 + unmoved) / 2;
  EXPECT_GT(MeanDice(truth.view(), StockRead(folder / "labelled/warped_regions.nii.gz").view(), {}, context), bound);
  EXPECT_GT(MeanDice(truth.view(), StockRead(folder / "regions_later.nii.gz").view(), visit, context), bound);
}

TEST_P(Recipes, TheCommandsOfTheImagePagesRun) {
  const Geometry grid = CentredGrid({36, 40, 36}, {{5.5, 5.5, 5.5}});
  const Affine pose = random.Pose(8, 6);
  const auto write = [&](const TestImage& image, const Words& names) {
    for (const std::string& name : names) {
      StockWrite(image, folder / name);
    }
  };
  write(Head(grid, Contrast::T1), {"t1.nii.gz", "subject.nii.gz", "ct.nii.gz", "baseline.nii.gz"});
  write(Head(grid, Contrast::T1, pose), {"flair.nii.gz", "atlas.nii.gz", "followup.nii.gz"});
  write(Generate(grid, [](auto, const Vec3& point) { return Norm(point) < 60; }),
        {"labels.nii.gz", "regions.nii.gz", "brain.nii.gz", "manual.seg.nrrd", "automatic.nii.gz"});
  write(Generate(PlainGrid(3, {3, 3, 3}), [](auto...) { return 1; }), {"kernel.nii", "ct.nrrd"});
  io::WriteTransform(pose, {}, 3, folder / "theirs.mat");
  for (const char* name : {"patients.csv", "controls.csv"}) {
    io::WriteText("age,volume\n50,3\n61,2\n47,4\n70,2.5\n", folder / name);
  }
  for (const char* name : {"sets.txt", "atlas.txt"}) {
    io::WriteText("1 2 3\n2 3 4\n", folder / name);
  }
  for (const char* page : {"register.md", "commands.md", "deformable.md", "mahalanobis.md", "sets.md"}) {
    EXPECT_FALSE(RunRecipe(page).empty()) << page;
  }
}

TEST_P(Recipes, TheCommandsOfThePointPageRun) {
  if (!std::filesystem::exists(std::filesystem::path(CommandPath()).replace_filename("libcudafilters_surfaces.so"))) {
    GTEST_SKIP() << "The command was built without VTK.";
  }
  io::PointList list;
  list.points = Pebble(random, 300);
  io::WritePoints(list, folder / "liver.vtk");
  list.points = Mapped(list.points, random.Pose(20, 10));
  io::WritePoints(list, folder / "probe.fcsv");
  io::WritePoints(list, folder / "tumour.mrk.json");
  EXPECT_EQ(RunRecipe("points.md").size(), 2);
}

}  // namespace
}  // namespace cudafilters::recipes_test
