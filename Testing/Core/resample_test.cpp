#include "core/resampling/resample.h"

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/memory/buffer.h"

namespace cudafilters::resample_test {
namespace {

using testing::ElementsAre;

class Resampling : public BackendTest {
 protected:
  template <class Out, class In>
  std::vector<Out> Shifted(const std::vector<In>& row, double shift, Interpolation interpolation) const {
    Geometry grid;
    grid.size[0] = static_cast<std::int64_t>(row.size());
    std::vector<Out> output(row.size());
    EXPECT_EQ(Resample(ViewOf(row.data(), grid), MutableViewOf(output.data(), grid),
                       {{{}, {{shift, 0, 0}}}, interpolation, 9}, context),
              GetParam());
    return output;
  }
};
ON_BOTH_BACKENDS(Resampling);

TEST_P(Resampling, TheRimIsHalfOpenAndRepeatsTheEdge) {
  const std::vector<float> row{10, 20, 40};
  EXPECT_THAT(Shifted<float>(row, -0.5, Interpolation::Linear), ElementsAre(10, 15, 30));
  EXPECT_THAT(Shifted<float>(row, 0.25, Interpolation::Linear), ElementsAre(12.5, 25, 40));
  EXPECT_THAT(Shifted<float>(row, 0.5, Interpolation::Linear), ElementsAre(15, 30, 9));
}

TEST_P(Resampling, ResolvesAThousandthOfAVoxel) {
  EXPECT_NEAR(Shifted<float>(std::vector<float>{0, 1000}, 0.001, Interpolation::Linear)[0], 1, 1e-6);
}

TEST_P(Resampling, NearestRoundsHalvesUpAndKeepsLargeLabels) {
  const std::vector<std::int64_t> labels{2, 16777217, (std::int64_t{1} << 53) + 1};
  EXPECT_THAT(Shifted<std::int64_t>(labels, 0.5, Interpolation::Nearest), ElementsAre(labels[1], labels[2], 9));
}

TEST_P(Resampling, IntegersAreRoundedAndClamped) {
  EXPECT_THAT(Shifted<std::uint8_t>(std::vector<std::int16_t>{-50, 0, 7, 1000}, 0.1, Interpolation::Linear),
              ElementsAre(0, 1, 106, 255));
}

TEST_P(Resampling, ANaNWithoutWeightDoesNotSpread) {
  EXPECT_THAT(Shifted<float>(std::vector<float>{1, kNaN, 3}, 0, Interpolation::Linear),
              ElementsAre(1, testing::IsNan(), 3));
}

TEST_P(Resampling, ReadsAndWritesStridedViews) {
  const std::vector<std::int16_t> interleaved{1, -1, 2, -1, 3, -1, 4, -1};
  Geometry grid;
  grid.size = {2, 2, 1};
  const ImageView upsideDown{{&interleaved[4], PixelType::Int16, {2, -4, 0}}, grid};
  std::vector<double> padded(6, -7);
  Resample(upsideDown, {{padded.data(), PixelType::Float64, {1, 3, 0}}, grid}, {}, context);
  EXPECT_THAT(padded, ElementsAre(3, 4, -7, 1, 2, -7));
}

TEST_P(Resampling, TakesDevicePixelsOnlyOnCuda) {
  const Executor executor(context);
  const Buffer<float> input(executor, std::vector<float>{2, 4});
  Buffer<float> output(executor, 2);
  executor.Wait();
  Geometry grid;
  grid.size[0] = 2;
  const auto resample = [&] {
    Resample(ViewOf(input.data(), grid, Location::Device), MutableViewOf(output.data(), grid, Location::Device),
             {{{}, {{0.25, 0, 0}}}}, context);
  };
  if (GetParam() == Backend::Host) {
    EXPECT_THAT(resample, RefusesWith("GPU memory"));
  } else {
    resample();
    EXPECT_THAT(output.ToVector(), ElementsAre(2.5, 4));
  }
}

TEST_P(Resampling, ReachesTheLastOfMoreThanTwoBillionVoxels) {
  Geometry grid;
  grid.size = {1300, 1300, 1300};
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> voxels(
      static_cast<std::uint8_t*>(std::calloc(grid.Voxels(), 1)), std::free);
  voxels.get()[grid.Voxels() - 1] = 200;
  Geometry corner;
  corner.size = {2, 1, 1};
  corner.start = {1298, 1299, 1299};
  std::vector<std::uint8_t> output(2, 1);
  Resample(ViewOf(voxels.get(), grid), MutableViewOf(output.data(), corner), {}, context);
  EXPECT_THAT(output, ElementsAre(0, 200));
}

}  // namespace
}  // namespace cudafilters::resample_test
