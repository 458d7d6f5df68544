#include <numeric>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/moving_series.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/shell.h"
#include "Testing/Support/warps.h"
#include "core/deformable/inverse.h"
#include "core/fusion/voting.h"
#include "core/motion/by_volume.h"
#include "core/resampling/transform_points.h"
#include "core/sets/surfaces.h"
#include "core/template/group.h"

namespace cudafilters::studies_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

MutableImageView Writable(TestImage& image) {
  return MutableViewOf(image.voxels.data(), image.geometry);
}

TestImage Blank(const Geometry& grid) {
  return {grid, std::vector<float>(grid.Voxels())};
}

class Studies : public BackendTest {
 protected:
  struct Made {
    TestImage average;
    std::vector<TransformChain> chains;
  };

  TestImage Warped(const TestImage& image, const TransformChain& chain,
                   Interpolation interpolation = Interpolation::Linear) const {
    TestImage warped = Blank(image.geometry);
    Resample(image.view(), Writable(warped), {chain, interpolation}, context);
    return warped;
  }

  TestImage Noise(const Geometry& grid) {
    return Generate(grid, [&](auto...) { return random.Uniform(100, 200); });
  }

  std::vector<Member> MembersOf(const std::vector<TestImage>& images) const {
    std::vector<Member> members;
    for (const TestImage& image : images) {
      members.push_back(Survey(image.view(), context));
      members.back().name = Concat("scan", members.size(), ".nii");
    }
    return members;
  }

  /// Makes at most `visits` visits.
  static Made Finish(TemplateBuilder& builder, const std::vector<TestImage>& images, int visits = 1000) {
    Made made{{}, std::vector<TransformChain>(images.size())};
    for (; !builder.Done(); builder.Advance()) {
      for (const std::size_t i : builder.Pending()) {
        if (visits-- == 0) {
          return made;
        }
        if (const auto result = builder.Visit(i, images[i].view())) {
          made.chains[i] = result->chain;
        }
      }
    }
    made.average = Blank(builder.grid());
    builder.CopyTemplate(Writable(made.average));
    return made;
  }

  Made Make(const std::vector<TestImage>& images, const TemplateSettings& settings) const {
    TemplateBuilder builder(MembersOf(images), settings, context);
    return Finish(builder, images);
  }

  Random random{5};
  const Geometry plane = CentredGrid({72, 84, 1}, {{2.6, 2.6, 1}}, 2);
  const TestImage head = Head(plane, Contrast::T1);
};
ON_BOTH_BACKENDS(Studies);

TEST_P(Studies, ATemplateHasTheShapeThatItsWarpsWereDrawnAround) {
  const Waves waves(random, 110, 4, 2);
  std::vector<TestImage> images{Warped(head, waves.Sampled(plane)),
                                Warped(head, Invert(waves.Sampled(plane), context))};
  for (float& value : images[1].voxels) {
    value /= 7;
  }
  TemplateSettings settings;
  settings.rounds = 2;
  const Made made = Make(images, settings);

  const std::vector<Vec3> points = BrightPoints(head.view());
  const std::vector<Vec3> first = TransformPoints(made.chains[0], points, context);
  const std::vector<Vec3> second = TransformPoints(made.chains[1], points, context);
  const std::vector<Vec3> origins = waves.Origins(second);
  std::vector<Vec3> mean;
  std::vector<Vec3> inHead;
  for (std::size_t at = 0; at < points.size(); ++at) {
    mean.push_back(0.5 * (first[at] + second[at]));
    inHead.push_back(0.5 * (waves(first[at]) + origins[at]));
  }
  EXPECT_LT(Distances(mean, points).mean, 0.1 * plane.spacing[0]);
  EXPECT_LT(Distances(inHead, points).mean, 0.25 * plane.spacing[0]);
  const auto difference = [&](const TestImage& image) {
    double sum = 0;
    for (std::size_t at = 0; at < image.voxels.size(); ++at) {
      sum += std::abs(image.voxels[at] - head.voxels[at]);
    }
    return sum;
  };
  EXPECT_LT(difference(made.average), difference(images[0]) / 2);
}

TEST_P(Studies, ALinearTemplateHasTheMeanSizeOnAGridOfItsOwn) {
  std::vector<TestImage> images;
  const std::array sizes{0.9, 0.98, 1.12};
  for (const double size : sizes) {
    const Geometry grid = CentredGrid({70 + std::lround(10 * size), 90, 1}, {{2.6 * size, 2.6, 1}}, 2);
    TestImage& image = images.emplace_back(Head(grid, Contrast::T1, {Diagonal({{size, size, 1}}), {}}));
    image.geometry = Moved(grid, random.Pose(10, 200, {}, 2));
  }
  TemplateSettings settings;
  settings.registration.transform = TransformModel::Affine;
  settings.rounds = 1;
  const Made made = Make(images, settings);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Affine map = made.chains[i].ToAffine();
    EXPECT_NEAR(std::sqrt(Determinant(map.linear)), sizes[i], 0.01);
    EXPECT_LT(Norm(map(made.average.geometry.Centre()) - images[i].geometry.Centre()), 2);
  }
  EXPECT_DOUBLE_EQ(made.average.geometry.spacing[0], 2.6 * 0.98);
}

TEST_P(Studies, ATemplateLeavesOutADoubtfulImageThoughItComesFirst) {
  // The image with the median field of view is the first to which the others are aligned.
  const std::vector<TestImage> images{head, Noise(CentredGrid({73, 84, 1}, plane.spacing, 2)),
                                      Head(CentredGrid({74, 84, 1}, plane.spacing, 2), Contrast::T1)};
  TemplateSettings settings;
  settings.registration.transform = TransformModel::Rigid;
  settings.registration.search = false;
  settings.rounds = 1;
  TemplateBuilder builder(MembersOf(images), settings, context);
  const Made made = Finish(builder, images);
  EXPECT_THAT(builder.LeftOut(), ElementsAre(1));
  EXPECT_THAT(builder.Describe(), HasSubstr("'scan2.nii' was left out"));
  EXPECT_LT(made.average.voxels.front(), 10);
}

TEST_P(Studies, PaddingAddsNothingToATemplate) {
  const auto inBand = [&](const TestImage& image) {
    const auto row = [&](int y) { return image.voxels.begin() + y * plane.size[0]; };
    return std::accumulate(row(20), row(28), 0.0);
  };
  TestImage slab = head;
  std::fill_n(slab.voxels.begin(), 30 * plane.size[0], 0);
  TemplateSettings settings;
  settings.registration.transform = TransformModel::Rigid;
  settings.registration.search = false;
  settings.rounds = 1;
  EXPECT_NEAR(inBand(Make({head, slab}, settings).average) / inBand(head), 1, 0.05);
  const std::int64_t onRim = 30 * plane.size[0] + plane.size[0] / 2;
  EXPECT_NEAR(Make({slab, slab}, settings).average.voxels[onRim] / slab.voxels[onRim], 1, 0.05);
}

TEST_P(Studies, ATemplateKeepsTheUnitsOfCtsThatAreClippedOrShowNoAir) {
  // Tissue is -30 or 30 but for `bias`, so its mean is next to 0.
  const auto scan = [&](const Geometry& grid, double air, double bias) {
    return Generate(grid, [&](auto, const Vec3& point) {
      const double tissue = 30 * std::tanh(3 * std::sin(point[0] / 9) * std::cos(point[1] / 13));
      return Norm(point) > 70 ? air : bias + tissue;
    });
  };
  TemplateSettings settings;
  settings.registration.transform = TransformModel::Rigid;
  settings.registration.search = false;
  settings.rounds = 1;
  const auto contrast = [&](const std::vector<TestImage>& images) {
    TemplateBuilder builder(MembersOf(images), settings, context);
    const TestImage average = Finish(builder, images).average;
    EXPECT_THAT(builder.LeftOut(), testing::IsEmpty());
    const auto at = [&](double x) {
      const Vec3 index = average.geometry.PhysicalToIndex()({{x, 0, 0}});
      return average.view().pixels.Load(NearestVoxel(index, average.geometry.size));
    };
    return at(14) - at(-14);
  };
  EXPECT_NEAR(contrast({scan(plane, -400, 2), scan(plane, -400, 10)}), 60, 3);
  const Geometry inner = CentredGrid({36, 36, 1}, plane.spacing, 2);
  EXPECT_NEAR(contrast({scan(plane, -1000, 10), scan(plane, -1000, 10), scan(inner, -1000, 10)}), 60, 3);
}

TEST_P(Studies, NeitherOrderNorInterruptionChangesATemplate) {
  std::vector<TestImage> images;
  for (int i = 0; i < 2; ++i) {
    images.push_back(Warped(head, Waves(random, 110, 3, 2).Sampled(plane)));
  }
  TemplateSettings settings;
  settings.rounds = 1;
  const std::vector<float> expected = Make(images, settings).average.voxels;
  EXPECT_EQ(Make({images[1], images[0]}, settings).average.voxels, expected);

  const TemporaryFolder folder;
  const std::vector<Member> members = MembersOf(images);
  for (int run = 0; run < 3; ++run) {
    TemplateBuilder builder(members, settings, context);
    EXPECT_EQ(builder.Resume(folder / ""), run > 0);
    // The second run stops in the last pass, whose results this test does not write. So the third repeats that pass.
    EXPECT_EQ(Finish(builder, images, run == 0 ? 5 : 2).average.voxels, run < 2 ? std::vector<float>() : expected);
    builder.WriteCheckpoint(folder / "");
  }
  settings.rounds = 2;
  EXPECT_FALSE(TemplateBuilder(members, settings, context).Resume(folder / ""));
  settings.rounds = 1;
  std::filesystem::resize_file(folder / outputs::kCheckpoint, 5000);
  TemplateBuilder builder(members, settings, context);
  EXPECT_FALSE(builder.Resume(folder / ""));
  EXPECT_THAT([&] { builder.Visit(builder.Pending().at(0), head.view()); }, RefusesWith("has changed"));
}

TEST(TemplateFolders, AreNamedByWhatTellsTheFilesApart) {
  const auto names = [](std::initializer_list<const char*> paths) {
    std::vector<Member> members;
    for (const char* path : paths) {
      members.emplace_back().name = path;
    }
    return averaging::FolderNames(members);
  };
  EXPECT_THAT(names({"/x/a.nii.gz", "y/dicom/"}), ElementsAre("a", "dicom"));
  EXPECT_THAT(names({"d/s1/anat/t1.nii", "d/s2/anat/t1.nii"}), ElementsAre("s1_anat_t1", "s2_anat_t1"));
  EXPECT_THAT(names({"a.nii", "a.nrrd", "..", "../.b.nii"}), ElementsAre("a", "a_2", "image", "b"));
}

TEST_P(Studies, AtlasesThatMatchOutvoteAMajorityThatDoesNot) {
  const Geometry grid = CentredGrid({40, 36, 10}, {{1.5, 1.5, 6}});
  const auto ball = [&](double x, double radius, double inside, double noise) {
    return Generate(grid, [&](auto, const Vec3& point) {
      return (Norm(point - Vec3{{x, 0, 0}}) < radius ? inside : 0) + random.Uniform(0, noise);
    });
  };
  const TestImage image = ball(0, 14, 100, 20);
  const TestImage truth = ball(0, 14, 70000, 0);
  for (const double brightness : {3000.0, -50.0}) {
    const Executor executor(context);
    fusion::Voting voting(executor, image.view());
    for (const auto& [x, radius] : {std::pair(3.0, 14.0), std::pair(0.0, 24.0), std::pair(1.0, 25.0)}) {
      const TestImage labels = ball(x, radius, 70000, 0);
      voting.Add({ball(x, radius, brightness, std::abs(brightness) / 5).view(), labels.view()},
                 fusion::LabelsOf(labels.view(), context), {});
    }
    TestImage fused = Blank(grid);
    TestImage confidence = Blank(grid);
    voting.Count(Writable(fused), Writable(confidence));
    EXPECT_GT(MeasureOverlap(ComputeLabelOverlap(fused.view(), truth.view(), context)).dice, 0.9) << brightness;
    EXPECT_EQ(confidence.voxels.front(), 1);
    EXPECT_THAT(confidence.voxels, testing::Each(testing::AllOf(testing::Gt(0), testing::Le(1))));
    EXPECT_THAT(confidence.voxels, testing::Contains(testing::Lt(0.6)));
  }
}

// Flat organs on a dark ground, and atlases that lie where they are.
class Organs : public Studies {
 protected:
  template <class Inside>
  TestImage Scan(const Inside& inside) {
    return Generate(plane, [&](auto, const Vec3& point) { return (inside(point) ? 100 : 20) + random.Uniform(0, 2); });
  }

  // The Dice of one label, when an atlas is made for each variant.
  template <class Label>
  double DiceOf(int label, const Label& labelAt, double truth, const std::vector<double>& variants) {
    const auto labelsOf = [&](double variant) {
      return Generate(plane, [&](auto, const Vec3& point) { return labelAt(point, variant); });
    };
    const auto scanOf = [&](double variant) {
      return Scan([&](const Vec3& point) { return labelAt(point, variant) > 0; });
    };
    const Executor executor(context);
    fusion::Voting voting(executor, scanOf(truth).view());
    for (const double variant : variants) {
      const TestImage labels = labelsOf(variant);
      voting.Add({scanOf(variant).view(), labels.view()}, fusion::LabelsOf(labels.view(), context), {});
    }
    TestImage fused = Blank(plane);
    TestImage confidence = Blank(plane);
    voting.Count(Writable(fused), Writable(confidence));
    return MeasureOverlap(ComputeLabelOverlap(fused.view(), labelsOf(truth).view(), context), label).dice;
  }
};
ON_BOTH_BACKENDS(Organs);

TEST_P(Organs, ALabelReachesTheEdgeOfAnOrganThatIsLongerThanInAnyAtlas) {
  const auto bar = [](const Vec3& point, double end) {
    return std::abs(point[1]) < 30 && point[0] > -55 && point[0] < end ? 1 : 0;
  };
  EXPECT_GT(DiceOf(1, bar, 55, {10, 20, 30}), 0.98);  // The best atlas has 0.87.
}

TEST_P(Organs, ALobeThatNoEdgeBoundsKeepsItsSize) {
  const auto lobes = [](const Vec3& point, double border) { return Norm(point) > 60 ? 0 : point[0] < border ? 1 : 2; };
  EXPECT_GT(DiceOf(2, lobes, 24, {16, 24, 32}), 0.97);
  EXPECT_EQ(DiceOf(2, lobes, 40, {40}), 1);
}

TEST_P(Studies, ConfidenceIsTheShareOfTheVotes) {
  const Executor executor(context);
  fusion::Voting voting(executor, head.view());
  const ImageView left = Crop(head.view(), {}, {50, 84, 1});
  for (const double label : {5, 9, 9}) {
    voting.Add({left, Generate(plane, [&](auto...) { return label; }).view()}, {0, label}, {});
  }
  TestImage fused = Blank(plane);
  TestImage confidence = Blank(plane);
  voting.Count(Writable(fused), Writable(confidence));
  const std::int64_t row = 40 * plane.size[0];
  EXPECT_EQ(fused.voxels[row + 30], 9);
  EXPECT_NEAR(confidence.voxels[row + 30], 2.0 / 3, 1e-5);
  EXPECT_EQ(fused.voxels[row + 60], 0);
  EXPECT_EQ(confidence.voxels[row + 60], 0);
}

TEST_P(Studies, FusionLeavesOutADoubtfulAtlasAndTakesLabelsOnAnyGrid) {
  const auto region = [](auto, const Vec3& point) { return Norm(point) > 50 ? 0 : point[1] > 0 ? 1 : 2; };
  const TestImage truth = Generate(plane, region);
  const Waves waves(random, 110, 4, 2);
  const TestImage atlas = Warped(head, waves.Sampled(plane));
  const TestImage labels = Generate(CentredGrid({140, 140, 1}, {{1, 1, 1}}, 2),
                                    [&](auto, const Vec3& point) { return region(0, waves(point)); });
  const TestImage noise = Noise(plane);
  const TestImage wrong = Generate(plane, [](auto, const Vec3& point) { return point[0] > 0 ? 3 : 0; });
  TestImage fused = Blank(plane);
  TestImage confidence = Blank(plane);
  RegistrationSettings settings = TemplateSettings().registration;
  settings.search = false;
  const auto fuse = [&](const std::vector<Atlas>& atlases) {
    return Fuse(head.view(), atlases, settings, Writable(fused), Writable(confidence), context);
  };
  std::string stage;
  context.progress = [&](double fraction, const std::string& text) { stage = fraction < 0.9 ? text : stage; };
  const FusionResult result = fuse({{noise.view(), wrong.view()}, {atlas.view(), labels.view()}});
  EXPECT_THAT(stage, testing::MatchesRegex("atlas 2 of 2, about [0-9]+ (s|min) left"));
  EXPECT_THAT(result.doubts, ElementsAre(HasSubstr("was left out")));
  EXPECT_GT(MeanDice(truth.view(), fused.view(), {}, context), 0.95);
  ASSERT_EQ(result.labels.size(), 2);
  EXPECT_NEAR(result.labels[0].volume, kPi * 50 * 50 / 2, 200);

  const TestImage far{Moved(labels.geometry, {{}, {{500, 0, 0}}}), labels.voxels};
  const TestImage solid = Noise(PlainGrid(3, {8, 8, 8}));
  EXPECT_THAT([&] { fuse({}); }, RefusesWith("no atlas"));
  EXPECT_THAT([&] { fuse({{atlas.view(), far.view()}}); }, RefusesWith("lies mostly outside"));
  EXPECT_THAT([&] { fuse({{labels.view(), atlas.view()}}); }, RefusesWith("image first and its labels second"));
  EXPECT_THAT([&] { fuse({{solid.view(), labels.view()}}); }, RefusesWith("is 3D but the image is 2D"));
  EXPECT_THAT([&] { fuse({{atlas.view(), Blank(plane).view()}}); }, RefusesWith("0 everywhere"));
  const auto named = [&](const std::string& label) {
    return Atlas{
        atlas.view(), labels.view(), {{"Segment0_ID", "a"}, {"Segment0_Name", "rib"}, {"Segment0_LabelValue", label}}};
  };
  EXPECT_THAT([&] { fuse({named("1"), named("2")}); }, RefusesWith("'rib' as label 2"));
}

TEST_P(Studies, EachVolumeGoesThroughItsOwnChain) {
  TestSeries series{CentredGrid({12, 13, 9}, {{9, 9, 9}})};
  for (int volume = 0; volume < 3; ++volume) {
    series.Add(Noise(series.geometry).voxels, random.Pose(20, 10));
  }
  const TransformChain field = Waves(random, 100, 4).Sampled(series.geometry);
  SeriesTransform transform(3);
  transform.Append(field);
  transform.Append(series.poses, true, "The poses");
  TestSeries output = series;
  ResampleByVolume(series.view(), SeriesOf(MutableViewOf(output.voxels.data(), series.geometry), 3), transform.chains(),
                   {}, context);
  for (int volume = 0; volume < 3; ++volume) {
    TestImage expected = Blank(series.geometry);
    Resample(series.view()[volume], Writable(expected), {field.Then(Inverse(series.poses[volume]))}, context);
    EXPECT_TRUE(std::equal(expected.voxels.begin(), expected.voxels.end(), output.volume(volume)));
  }
  EXPECT_THAT(
      [&] {
        transform.Append({{}, {}}, false, "It");
      },
      RefusesWith("2 separate transforms but the image has 3"));

  series.volume(1)[0] = kNaN;
  const Executor executor(context);
  const Location here = GetParam() == Backend::Cuda ? Location::Device : Location::Host;
  const Buffer<float> volumes(executor, series.voxels);
  Buffer<float> mean(executor, series.geometry.Voxels());
  executor.Wait();
  AverageVolumes(SeriesOf(ViewOf(volumes.data(), series.geometry, here), 3),
                 MutableViewOf(mean.data(), series.geometry, here), context);
  EXPECT_FLOAT_EQ(mean.ToVector()[0], (series.volume(0)[0] + series.volume(2)[0]) / 2);
}

TEST_P(Studies, SurfacesOfRegionsThatDoNotMeetAreAsFarApartAsTheyLie) {
  const Geometry grid = random.Grid({9, 8, 7}, 2);
  const auto slab = [&](std::int64_t x) {
    return Generate(grid, [&](const Index3& at, auto) { return at[0] == x ? 4 : 0; });
  };
  const TestImage first = slab(1);
  const TestImage second = slab(6);
  const Executor executor(context);
  const Buffer<float> resident(executor, second.voxels);
  executor.Wait();
  const ImageView view = ViewOf(resident.data(), grid, GetParam() == Backend::Cuda ? Location::Device : Location::Host);
  const auto rows = CompareRegions(ComputeLabelOverlap(first.view(), view, context), first.view(), view, {}, context);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_NEAR(rows[0].volumes[1], 56 * grid.spacing[0] * grid.spacing[1] * grid.spacing[2], 1e-9);
  EXPECT_NEAR(rows[0].distance.value().mean, 5 * grid.spacing[0], 1e-9);
  EXPECT_NEAR(rows[0].distance.value().hausdorff95, 5 * grid.spacing[0], 1e-9);

  const std::vector<Vec3> points = SurfacePoints(view, false, 4, "It", context);
  EXPECT_EQ(points.size(), 2 * 56);
  for (const Vec3& point : points) {
    EXPECT_NEAR(std::abs(grid.PhysicalToIndex()(point)[0] - 6), 0.5, 1e-9);
  }
  EXPECT_THAT([&] { SurfacePoints(view, false, 3, "It", context); }, RefusesWith("no surface of the label 3"));
}

}  // namespace
}  // namespace cudafilters::studies_test
