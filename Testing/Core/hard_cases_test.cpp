#include "Testing/Core/registration_fixture.h"
#include "core/memory/device_memory.h"

namespace cudafilters::hard_cases_test {
namespace {

using HardCases = RegistrationFixture;
ON_BOTH_BACKENDS(HardCases);

TEST_P(HardCases, ImagesThatAreFarApart) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  for (const double distance : {100, 5000}) {
    TestImage moving = Head(MovingGrid(), Contrast::T2);
    const Affine truth = random.Pose(0, distance);
    moving.geometry = Moved(moving.geometry, truth);
    ExpectAligned({fixed.view(), moving.view()}, truth);
  }
}

TEST_P(HardCases, TinySpacingAHugeOriginAndAStartIndexChangeNothingInVoxels) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2, random.Pose(40, 15));
  const auto inVoxels = [&](double scale, double origin, std::int64_t start) {
    ImagePair pair{fixed.view(), moving.view()};
    for (Geometry* grid : {&pair.fixed.geometry, &pair.moving.geometry}) {
      grid->start = {start, start, start};
      grid->spacing = scale * grid->spacing;
      grid->origin = scale * grid->origin + Vec3{{origin, origin, origin}} - static_cast<double>(start) * grid->spacing;
    }
    const RegistrationResult result = Run(pair);
    EXPECT_FALSE(result.verdict.Doubtful());
    return pair.moving.geometry.PhysicalToIndex() * result.transform * pair.fixed.geometry.IndexToPhysical() *
           fixed.geometry.PhysicalToIndex();
  };
  const Affine plain = inVoxels(1, 0, 0);
  EXPECT_LT(MeanDistance(fixed.view(), inVoxels(0.001, 0, 0), plain), 0.01);
  EXPECT_LT(MeanDistance(fixed.view(), inVoxels(0.001, 1e6, 0), plain), 0.01);
  EXPECT_LT(MeanDistance(fixed.view(), inVoxels(1, 0, 10), plain), 0.01);
}

TEST_P(HardCases, NonFiniteVoxelsAreLeftOutAndCounted) {
  const Affine truth = random.Pose(50, 15);
  const TestImage clean = Head(FixedGrid(), Contrast::T1);
  TestImage fixed = clean;
  TestImage moving = Head(MovingGrid(), Contrast::T2, truth);
  const std::int64_t background = std::count(fixed.voxels.begin(), fixed.voxels.end(), 0.F);
  std::replace(fixed.voxels.begin(), fixed.voxels.end(), 0.F, kNaN);
  for (int i = 0; i < 6000; ++i) {
    moving.voxels[107 * i] = std::array{kNaN, HUGE_VALF, -HUGE_VALF}[i % 3];
  }
  const RegistrationResult result = Run({fixed.view(), moving.view()});
  EXPECT_LT(MeanDistance(clean.view(), result.transform, truth), kTolerance);
  EXPECT_FALSE(result.verdict.Doubtful());
  EXPECT_EQ(result.fixed.nonFiniteVoxels, background);
  EXPECT_EQ(result.moving.nonFiniteVoxels, 6000);
}

TEST_P(HardCases, AHotVoxelALargeOffsetAndABrightBackground) {
  const Affine truth = random.Pose(130, 15);
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage head = Head(MovingGrid(), Contrast::T2, truth);
  std::vector<double> moving(head.voxels.size());
  std::transform(head.voxels.begin(), head.voxels.end(), moving.begin(), [](float v) { return 1e12 - v; });
  moving[moving.size() / 2] = 1e300;
  ExpectAligned({fixed.view(), ViewOf(moving.data(), head.geometry)}, truth);
}

TEST_P(HardCases, ASingleSliceStaysInItsPlane) {
  const Affine tilt = random.Pose(50, 30);
  const Affine inPlane = random.Pose(140, 10, {}, 2);
  const Geometry grid = CentredGrid({64, 64, 1}, {{3.5, 3.5, 2}});
  const TestImage fixed{Moved(grid, tilt), Head(grid, Contrast::T1).voxels};
  const TestImage moving{Moved(grid, tilt), Head(grid, Contrast::T2, inPlane).voxels};
  const Affine found = ExpectAligned({fixed.view(), moving.view()}, tilt * inPlane * Inverse(tilt), 0.35).transform;
  EXPECT_NEAR((Inverse(tilt) * found * tilt)({{50, -70, 0}})[2], 0, 1e-9);
}

TEST_P(HardCases, ASlabOfThreeSlicesOntoASlabAndOntoAVolume) {
  const Geometry slab = CentredGrid({110, 110, 3}, {{2, 2, 3}});
  const TestImage fixed = Head(slab, Contrast::T1);
  const Affine inPlane = random.Pose(100, 8, {}, 2);
  ExpectAligned({fixed.view(), Head(slab, Contrast::T2, inPlane).view()}, inPlane, 2 * kTolerance);
  const Affine anyhow = random.Pose(60, 10);
  ExpectAligned({fixed.view(), Head(MovingGrid(), Contrast::T2, anyhow).view()}, anyhow, kPartialTolerance);
}

TEST_P(HardCases, TinyAndSparseImagesGiveAFiniteAnswer) {
  for (const Index3& size : {Index3{2, 2, 1}, Index3{2, 2, 2}, Index3{3, 5, 2}, Index3{40, 40, 40}}) {
    const TestImage dot = Generate(CentredGrid(size, {{1, 1, 1}}), [](const Index3& i, auto) { return i == Index3{}; });
    EXPECT_TRUE(IsInvertible(Run({dot.view(), dot.view()}).transform));
  }
}

using ShortOfDeviceMemory = RegistrationFixture;
INSTANTIATE_TEST_SUITE_P(, ShortOfDeviceMemory, testing::Values(Backend::Cuda), testing::PrintToStringParamName());

TEST_P(ShortOfDeviceMemory, ThrowsLeaksNothingAndTheNextCallWorks) {
  const TestImage fixed = Head(FixedGrid(), Contrast::T1);
  const TestImage moving = Head(MovingGrid(), Contrast::T2);
  for (const std::size_t megabytes : {1, 3, 6, 9, 12}) {
    SetDeviceMemoryLimit(megabytes << 20U);
    EXPECT_THROW(Run({fixed.view(), moving.view()}), OutOfDeviceMemory);
    EXPECT_EQ(QueryDeviceMemory().liveBytes, 0U);
  }
  SetDeviceMemoryLimit(0);
  ExpectAligned({fixed.view(), moving.view()}, {});
}

}  // namespace
}  // namespace cudafilters::hard_cases_test
