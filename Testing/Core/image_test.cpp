#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/convolution/pyramid.h"
#include "core/image/fill.h"
#include "core/image/intensity_map.h"

namespace cudafilters::image_test {
namespace {

TEST(Geometry, CountsTheStartIndexAndKeepsItsFieldOfViewWhenResized) {
  Geometry grid;
  grid.size = {10, 6, 4};
  grid.start = {10, 0, -1};
  grid.spacing = {{2, 3, 4}};
  grid.origin = {{100, 200, 300}};
  grid.direction = Rotation({{0, 0, 1}}, kPi / 2);
  EXPECT_LT(Norm(grid.IndexToPhysical()({{1, 1, 1}}) - Vec3{{97, 222, 300}}), 1e-12);
  const Vec3 corner{{-0.5, -0.5, -0.5}};
  EXPECT_LT(Norm(grid.Resized({3, 5, 1}).IndexToPhysical()(corner) - grid.IndexToPhysical()(corner)), 1e-12);
  EXPECT_LT(Norm(grid.Resized({3, 5, 1}).Centre() - grid.Centre()), 1e-12);
}

TEST(Geometry, NamesWhatIsWrongWithIt) {
  Geometry flat;
  flat.spacing[1] = 0;
  EXPECT_THAT([&] { Validate(flat, "It"); }, RefusesWith("spacing of 0"));
  Geometry singular;
  singular.direction[2] = singular.direction[1];
  EXPECT_THAT([&] { Validate(singular, "It"); }, RefusesWith("singular"));
}

TEST(Pixel, RoundsAndClamps) {
  EXPECT_EQ(ToPixel<std::uint8_t>(254.5), 255);
  EXPECT_EQ(ToPixel<std::uint8_t>(600), 255);
  EXPECT_EQ(ToPixel<std::uint16_t>(-3), 0);
  EXPECT_EQ(ToPixel<std::int16_t>(-2.6), -3);
  EXPECT_EQ(ToPixel<std::int16_t>(kNaN), 0);
  EXPECT_EQ(ToPixel<std::int64_t>(1e30), INT64_MAX);
}

TEST(RobustRange, DropsOutliersButNotASmallObject) {
  std::vector<double> values(8000, 0.0);
  for (int i = 0; i < 40; ++i) {
    values.push_back(100 + i);
  }
  values.push_back(1e30);
  const IntensityRange range = RobustRange(values, {0, 1e30});
  EXPECT_EQ(range.low, 0);
  EXPECT_EQ(range.high, 139);
}

class Pyramid : public BackendTest {
 protected:
  std::vector<TestImage> Levels(const TestImage& image, const std::vector<double>& cells) const {
    const Executor executor(context);
    Volume volume(executor, image.geometry);
    volume.voxels.CopyFrom(image.voxels.data());
    std::vector<TestImage> levels;
    for (const Volume& level : GaussianPyramid(executor, std::move(volume), cells)) {
      levels.push_back({level.geometry, level.voxels.ToVector()});
    }
    return levels;
  }
};
ON_BOTH_BACKENDS(Pyramid);

TEST_P(Pyramid, LeavesThickSlicesAloneUntilTheCellOutgrowsThem) {
  const auto ones = [](auto...) { return 1; };
  const std::vector<TestImage> levels = Levels(Generate(CentredGrid({64, 32, 20}, {{1, 2, 4}}), ones), {8, 4, 2});
  EXPECT_EQ(levels[2].geometry.size, (Index3{32, 32, 20}));
  EXPECT_EQ(levels[1].geometry.size, (Index3{16, 16, 20}));
  EXPECT_EQ(levels[0].geometry.size, (Index3{8, 8, 10}));
}

// Blurring a Gaussian adds variances, and leaves its centre in place.
TEST_P(Pyramid, BlursABlobByHalfTheNewSpacing) {
  Random random(3);
  const Geometry grid = random.Grid({97, 89, 101}, 1);
  const Vec3 centre{{1.3, -2.1, 0.7}};
  constexpr double kVariance = 16;
  const auto blob = [&](const Index3& /*index*/, const Vec3& p) {
    return std::exp(-Dot(p - centre, p - centre) / (2 * kVariance));
  };
  for (const TestImage& level : Levels(Generate(grid, blob), {5.1, 2.7, 1.7})) {
    const Vec3& spacing = level.geometry.spacing;
    double mass = 0;
    double spread = 0;
    Vec3 drift;
    for (std::int64_t offset = 0; offset < level.geometry.Voxels(); ++offset) {
      const Vec3 p = level.geometry.IndexToPhysical()(ToVec3(IndexAt(offset, level.geometry.size))) - centre;
      mass += level.voxels[offset];
      drift = drift + level.voxels[offset] * p;
      spread += level.voxels[offset] * Dot(p, p);
    }
    EXPECT_LT(Norm(drift) / mass, 0.02);
    const double added = (Dot(spacing, spacing) - Dot(grid.spacing, grid.spacing)) / 4;
    EXPECT_NEAR(spread / mass - 3 * kVariance, added, 0.1 * added);
  }
}

TEST_P(Pyramid, AWideGaussianKeepsAConstantAndIgnoresHoles) {
  const TestImage image = Generate(CentredGrid({400, 300, 1}, {{0.5, 0.5, 1}}, 2), [](const Index3& index, auto) {
    return index[0] >= 200 || index[1] % 7 == 0 ? kNaN : 100;
  });
  const TestImage level = Levels(image, {32}).front();
  ASSERT_EQ(level.geometry.size, (Index3{6, 5, 1}));
  for (std::size_t offset = 0; offset < level.voxels.size(); ++offset) {
    EXPECT_THAT(level.voxels[offset], testing::NanSensitiveFloatNear(offset % 6 < 3 ? 100 : kNaN, 1e-3F));
  }
}

class Fill : public BackendTest {};
ON_BOTH_BACKENDS(Fill);

TEST_P(Fill, IsAirByDefaultOnlyForHounsfieldUnits) {
  const Executor executor(context);
  const Location location = GetParam() == Backend::Cuda ? Location::Device : Location::Host;
  Random random(3);
  const auto fillOf = [&](const auto& value) {
    const auto inside = [&](auto, const Vec3& p) { return value(Norm(p) < 12) + random.Uniform(-30, 30); };
    const TestImage image = Generate(CentredGrid({32, 32, 32}, {{1, 1, 1}}), inside);
    const Buffer<float> resident(executor, image.voxels);
    executor.Wait();
    return DefaultFill(ViewOf(resident.data(), image.geometry, location), context);
  };
  EXPECT_EQ(fillOf([](bool body) { return body ? 40 : -1000; }), -1000);
  EXPECT_EQ(fillOf([](bool body) { return body ? 40 : -3024; }), -1000);
  EXPECT_EQ(fillOf([](bool body) { return body ? 900 : 0; }), 0);
  EXPECT_EQ(fillOf([&](bool) { return random.Uniform(-4096, 4096); }), 0);  // An MR phase image.
}

}  // namespace
}  // namespace cudafilters::image_test
