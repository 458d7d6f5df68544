#include <nlohmann/json.hpp>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/moving_series.h"
#include "core/memory/device_memory.h"
#include "core/motion/motion_report.h"

namespace cudafilters::stabilize_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kMostError = 0.1;

class MotionCorrection : public BackendTest {
 protected:
  void AddSmallMotions(int count) {
    for (int volume = 0; volume < count; ++volume) {
      series.AddHead(random.Pose(random.Uniform(0, 1), random.Uniform(0, 1.5), {}, series.geometry.dimension));
    }
  }

  StabilizeResult Run() {
    corrected.assign(series.voxels.size(), -1);
    return Stabilize(series.view(), settings, SeriesOf(MutableViewOf(corrected.data(), series.geometry), series.size()),
                     context);
  }

  void ExpectEveryPose(const StabilizeResult& result, double most = kMostError) const {
    EXPECT_FALSE(result.Doubtful()) << Describe(result);
    for (std::int64_t volume = 0; volume < series.size(); ++volume) {
      EXPECT_LT(series.Error(result, volume), most) << "volume " << volume;
    }
  }

  Random random{5};
  TestSeries series{random.Grid({72, 72, 72}, 2.8)};
  StabilizeSettings settings;
  std::vector<float> corrected;
};
ON_BOTH_BACKENDS(MotionCorrection);

// The volumes correlate well, yet least squares would be pulled aside.
TEST_P(MotionCorrection, ShadingThatChangesThroughTheSeriesMovesNothing) {
  // The phantom's noise is the same in every volume, so a motion of under a voxel would leave it as the best match.
  for (const double distance : {6.0, 0.0, 7.0}) {
    series.AddHead(random.Pose(distance / 4, distance));
  }
  for (const std::int64_t volume : {0, 2}) {
    const TestImage gain = Generate(series.geometry, [&](auto, const Vec3& point) {
      return std::exp(Inverse(series.poses[volume])(point)[2] / 150);
    });
    for (std::int64_t i = 0; i < series.geometry.Voxels(); ++i) {
      series.volume(volume)[i] *= gain.voxels[i];
    }
  }
  const StabilizeResult result = Run();
  ExpectEveryPose(result, 2 * kMostError);
  EXPECT_EQ(result.volumes[0].source, PoseSource::Structure);
}

TEST_P(MotionCorrection, OneMaskOverAllVolumesHoldsNothingBack) {
  AddSmallMotions(3);
  series.AddHead(random.Pose(2, 3));
  const TestImage mask = Generate(series.geometry, [](auto, const Vec3& point) { return Norm(point) < 62 ? 1 : 0; });
  for (std::size_t i = 0; i < series.voxels.size(); ++i) {
    series.voxels[i] *= mask.voxels[i % mask.voxels.size()];
  }
  ExpectEveryPose(Run());
}

TEST_P(MotionCorrection, AStillPhantomWithNothingInsideKeepsItsOutline) {
  for (int volume = 0; volume < 4; ++volume) {
    series.AddHead({});
    const TestImage phantom = Generate(series.geometry, [&](auto, const Vec3& point) {
      return Norm(Diagonal({{1, 1.3, 1.6}}) * point) < 75 ? (100 + random.Uniform(-5, 5)) * (1 + point[0] / 300) : 0;
    });
    std::copy(phantom.voxels.begin(), phantom.voxels.end(), series.volume(volume));
  }
  ExpectEveryPose(Run());
}

TEST_P(MotionCorrection, FindsSmallMotionsAndAJumpThroughDriftSpikesAndNaN) {
  AddSmallMotions(5);
  series.AddHead(random.Pose(10, 10));
  const std::int64_t voxels = series.geometry.Voxels();
  for (std::int64_t i = 0; i < voxels; ++i) {
    series.volume(0)[i] = 1.3F * series.volume(0)[i] + 200;
    series.volume(1)[i] = i % 9973 == 0 ? 1e30F : series.volume(1)[i];
    series.volume(2)[i] = i % 101 == 0 || i / 72 / 72 == 30 ? kNaN : series.volume(2)[i];
    series.volume(3)[i] = i % 211 == 0 ? HUGE_VALF : series.volume(3)[i];
  }
  const StabilizeResult result = Run();
  std::replace(series.voxels.begin(), series.voxels.end(), HUGE_VALF, 0.F);  // Errors are measured on bright voxels.
  ExpectEveryPose(result);
  EXPECT_EQ(result.referenceVolume, 3);
  EXPECT_EQ(result.volumes[5].source, PoseSource::LeastSquares);
  EXPECT_EQ(result.backend, GetParam());
}

TEST_P(MotionCorrection, AMaskThatStaysInPlaceDoesNotHoldThePoseBack) {
  series.AddHead(random.Pose(1, 1.5));
  series.AddHead({});
  std::vector<float> masked = series.voxels;
  const std::int64_t voxels = series.geometry.Voxels();
  for (std::int64_t i = 0; i < 2 * voxels; ++i) {
    const Vec3 point = series.geometry.IndexToPhysical()(ToVec3(IndexAt(i % voxels, series.geometry.size)));
    masked[i] = Norm(point) < 68 ? masked[i] : kNaN;
  }
  ExpectEveryPose(Stabilize(SeriesOf(ViewOf(masked.data(), series.geometry), 2), {}, {}, context));
}

TEST_P(MotionCorrection, CorrectedVolumesOfASmoothImageMatchItAndNaNDoesNotSpread) {
  series.geometry = CentredGrid({40, 40, 32}, {{3, 3, 3}});
  const auto waves = [](const Vec3& p) {
    return 500 + 100 * (std::sin(p[0] / 5 + p[2] / 13) + std::sin(p[1] / 6) * std::cos(p[2] / 5));
  };
  for (const Affine& pose : {Affine{}, random.Pose(1, 1.5), random.Pose(1, 1.5)}) {
    series.Add(Generate(series.geometry, [&](const Index3&, const Vec3& p) { return waves(Inverse(pose)(p)); }).voxels,
               pose);
  }
  series.volume(2)[Offset({20, 20, 16}, DenseStrides(series.geometry.size))] = kNaN;
  settings.referenceVolume = 0;
  ExpectEveryPose(Run(), 0.02);
  for (const int volume : {0, 1, 2}) {
    int missing = 0;
    double largest = 0;
    for (std::int64_t i = 0; i < 28 * 28 * 20; ++i) {
      const Index3 voxel = IndexAt(i, {28, 28, 20});
      const std::int64_t at = Offset({voxel[0] + 6, voxel[1] + 6, voxel[2] + 6}, DenseStrides(series.geometry.size));
      const double difference = corrected[volume * series.geometry.Voxels() + at] - series.voxels[at];
      missing += std::isnan(difference) ? 1 : 0;
      largest = std::max(largest, std::abs(difference));
    }
    EXPECT_EQ(missing, volume == 2 ? 1 : 0);
    EXPECT_LT(largest, volume == 2 ? 15 : 0.5);  // Linear interpolation would be up to 12 off everywhere.
  }
}

TEST_P(MotionCorrection, ParametersAndDisplacementFollowTheStatedConventions) {
  const Vec3 centre = series.geometry.Centre();
  const Mat3 turn = Rotation({{0, 0, 1}}, 0.1) * Rotation({{1, 0, 0}}, -0.08) * Rotation({{0, 1, 0}}, 0.06);
  series.AddHead({});
  series.AddHead(AboutCentre(turn, centre, {{1, -2, 3}}));
  series.AddHead(AboutCentre(turn, centre, {{2, -2, 3}}));
  settings.referenceVolume = 0;
  std::istringstream table(MotionTable(Run()));
  std::string line;
  std::getline(table, line);
  EXPECT_EQ(line, "trans_x\ttrans_y\ttrans_z\trot_x\trot_y\trot_z\tframewise_displacement\tdoubtful");
  std::getline(table, line);
  EXPECT_EQ(line, "0.000000\t0.000000\t0.000000\t0.00000000\t0.00000000\t0.00000000\tn/a\t0");
  for (const auto& row :
       {std::array{1., -2., 3., -0.08, 0.06, 0.1, 18., 0.}, {2., -2., 3., -0.08, 0.06, 0.1, 1., 0.}}) {
    for (int column = 0; column < 8; ++column) {
      double value = kNaN;
      table >> value;
      EXPECT_NEAR(value, row[column], column < 3 ? 0.05 : column == 6 ? 0.15 : 0.001) << "column " << column;
    }
  }
}

TEST_P(MotionCorrection, NamesBlankAndUnrelatedVolumesAndHoldsTheirPoses) {
  series.geometry = random.Grid({110, 110, 1}, 2, 2);
  AddSmallMotions(7);
  std::fill_n(series.volume(0), series.geometry.Voxels(), kNaN);
  std::fill_n(series.volume(3), series.geometry.Voxels(), 0);
  std::generate_n(series.volume(5), series.geometry.Voxels(), [&] { return random.Uniform(0, 900); });
  const StabilizeResult result = Run();
  EXPECT_EQ(result.referenceVolume, 2);
  EXPECT_THAT(result.DoubtfulVolumes(), ElementsAre(0, 3, 5));
  EXPECT_THAT(Describe(result), HasSubstr("for volume 3, it is blank"));
  EXPECT_EQ(result.volumes[1].framewiseDisplacement, 0);
  EXPECT_EQ(result.volumes[3].framewiseDisplacement, 0);
  for (const int volume : {1, 4, 6}) {
    EXPECT_LT(series.Error(result, volume), kMostError);
  }
  const auto report = nlohmann::json::parse(ReportJson(result));
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["verdict"]["doubtful_volumes"], nlohmann::json({0, 3, 5}));
  EXPECT_EQ(report["volumes"][3]["found_by"], "none");
  settings.referenceVolume = 3;
  EXPECT_THAT([&] { Run(); }, RefusesWith("is blank in volume 3"));
}

TEST_P(MotionCorrection, SearchesForAVolumeThatIsFarAwayOrOfAnotherContrast) {
  series.geometry = random.Grid({150, 150, 1}, 1.8, 2);
  series.AddHead(random.Pose(120, 20, {}, 2));
  AddSmallMotions(1);
  series.AddHead(random.Pose(3, 4, {}, 2), Contrast::T1);
  const StabilizeResult result = Run();
  ExpectEveryPose(result, 0.4);
  EXPECT_LT(series.Error(result, 0), kMostError);
  EXPECT_EQ(result.volumes[2].source, PoseSource::Structure);
}

TEST_P(MotionCorrection, TakesAReferenceImageOfAnyGridAndContrast) {
  AddSmallMotions(3);
  const Affine pose = random.Pose(25, 15);
  for (const Contrast contrast : {Contrast::T1, Contrast::T2}) {
    const TestImage reference = Head(random.Grid({84, 84, 84}, 2.6), contrast, pose);
    settings.referenceImage = reference.view();
    const StabilizeResult result = Stabilize(series.view(), settings, {}, context);
    EXPECT_FALSE(result.Doubtful()) << Describe(result);
    const bool alike = contrast == Contrast::T2;
    EXPECT_EQ(result.referenceImage->source, alike ? PoseSource::LeastSquares : PoseSource::Structure);
    for (int volume = 0; volume < 3; ++volume) {
      EXPECT_LT(MeanDistance(reference.view(), result.volumes[volume].transform, series.poses[volume] * Inverse(pose)),
                alike ? 2 * kMostError : 0.4);  // Two poses are composed.
    }
  }
}

TEST_P(MotionCorrection, GivesTheSameBitsForAnyThreadsChunksAndLayout) {
  series.geometry = random.Grid({40, 44, 36}, 5);
  AddSmallMotions(24);
  const std::string table = MotionTable(Run());

  const std::int64_t voxels = series.geometry.Voxels();
  std::vector<float> interleaved(series.voxels.size());
  for (std::int64_t i = 0; i < 24 * voxels; ++i) {
    interleaved[i] = series.volume(i % 24)[i / 24];
  }
  SeriesView timeFirst{ViewOf(interleaved.data(), series.geometry), 24, 1};
  timeFirst.first.pixels.strides = DenseStrides(series.geometry.size, 24);
  std::vector<float> again(corrected.size());
  context.threads = 1;
  SetDeviceMemoryLimit(8 << 20);  // Less than the series and its correction.
  const StabilizeResult result =
      Stabilize(timeFirst, {}, SeriesOf(MutableViewOf(again.data(), series.geometry), 24), context);
  SetDeviceMemoryLimit(0);
  EXPECT_EQ(MotionTable(result), table);
  EXPECT_TRUE(again == corrected);
}

TEST_P(MotionCorrection, WhatLeavesTheFieldOfACtBecomesAir) {
  series.geometry = CentredGrid({28, 28, 28}, {{8, 8, 8}});
  series.AddHead({{}, {{9, 0, 0}}});
  series.AddHead({});
  const std::size_t last = series.geometry.size[0] - 1;
  Run();
  EXPECT_EQ(corrected[last], 0);
  const float brightest = *std::max_element(series.voxels.begin(), series.voxels.end());
  for (float& value : series.voxels) {
    value = 2000 * value / brightest - 1024;
  }
  Run();
  EXPECT_EQ(corrected[last], -1000);
  settings.fill = 7;
  Run();
  EXPECT_EQ(corrected[last], 7);
}

TEST_P(MotionCorrection, RefusesWhatItCannotUseAndCanBeCancelled) {
  series.geometry = CentredGrid({20, 20, 20}, {{10, 10, 10}});
  AddSmallMotions(2);
  const auto refuses = [&](const SeriesView& view, const StabilizeSettings& chosen, const std::string& words) {
    EXPECT_THAT([&] { Stabilize(view, chosen, {}, context); }, RefusesWith(words));
  };
  const SeriesView view = series.view();
  const std::vector<float> zeros(series.voxels.size());
  refuses(view, {2}, "has no volume 2; choose a reference from 0 to 1");
  refuses(view.Part(0, kMostVolumes + 1), {}, "give from 1 to 100000");
  refuses({Crop(view.first, {}, {20, 4, 4})}, {}, "too small");
  refuses(SeriesOf(ViewOf(zeros.data(), series.geometry), 2), {}, "blank in every volume");
  refuses(view, {{}, ViewOf(zeros.data(), series.geometry)}, "The reference image is constant");
  refuses(view, {{}, ViewOf(zeros.data(), CentredGrid({9, 9, 1}, {{1, 1, 1}}, 2))}, "is 2D but");
  std::vector<std::uint8_t> bytes(zeros.size());
  settings.fill = -1;
  EXPECT_THAT([&] { Stabilize(view, settings, SeriesOf(MutableViewOf(bytes.data(), series.geometry), 2), context); },
              RefusesWith("fill value -1"));

  double progress = 0;
  context.progress = [&](double fraction, const std::string&) { progress = fraction; };
  context.cancelled = [&] { return progress > 0.5; };
  EXPECT_THROW(Run(), Cancelled);
  EXPECT_LT(progress, 1);
}

}  // namespace
}  // namespace cudafilters::stabilize_test
