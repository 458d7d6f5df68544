#include "core/sets/label_overlap.h"

#include <map>
#include <random>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/plain_grid.h"
#include "core/memory/device_memory.h"

namespace cudafilters::label_overlap_test {
namespace {

class LabelOverlaps : public BackendTest {
 protected:
  ~LabelOverlaps() override { SetDeviceMemoryLimit(0); }
};
ON_BOTH_BACKENDS(LabelOverlaps);

using Region = std::pair<int, std::int64_t>;

// Runs of random labels in each layer. Neighbouring labels near `base` are too large for a double to tell apart.
template <class T>
std::vector<T> Patches(std::int64_t voxels, int layers, T base, unsigned labels) {
  std::mt19937 engine(labels);
  std::vector<T> values;
  for (std::int64_t i = 0; i < voxels * layers; ++i) {
    const auto drawn = static_cast<T>(engine() % 4 == 0 ? 0 : base + static_cast<T>(engine() % labels));
    values.push_back(i >= layers && engine() % 8 != 0 ? values[i - layers] : drawn);
  }
  return values;
}

TEST_P(LabelOverlaps, CountLargeSparseLabelsInLayers) {
  const Geometry grid = PlainGrid(3, {67, 59, 71});
  const auto a = Patches<std::uint64_t>(grid.Voxels(), 2, std::uint64_t{1} << 62U, 3000);
  const auto b = Patches<std::int16_t>(grid.Voxels(), 3, -5, 9);
  std::map<std::pair<Region, Region>, std::uint64_t> expected;
  std::map<Region, std::uint64_t> firstSizes;
  for (std::int64_t i = 0; i < 2 * grid.Voxels(); ++i) {
    const Region region(i % 2, a[i]);
    ++firstSizes[region];
    for (int layer = 0; layer < 3; ++layer) {
      ++expected[{region, {layer, b[i / 2 * 3 + layer]}}];
    }
  }
  const ImageView first{{a.data(), PixelType::UInt64, DenseStrides(grid.size, 2), 2}, grid};
  const ImageView second{{b.data(), PixelType::Int16, DenseStrides(grid.size, 3), 3}, grid};
  for (const std::size_t limit : {0, 5'000'000}) {
    SetDeviceMemoryLimit(limit);
    const LabelOverlap overlap = ComputeLabelOverlap(first, second, context);
    ASSERT_EQ(overlap.pairs.size(), expected.size());
    auto wanted = expected.begin();
    for (const RegionPair& pair : overlap.pairs) {
      const LabelRegion& x = overlap.first.at(pair.first);
      const LabelRegion& y = overlap.second.at(pair.second);
      ASSERT_EQ(std::pair(Region(x.layer, x.label), Region(y.layer, y.label)), wanted->first);
      ASSERT_EQ(pair.voxels, wanted->second);
      ASSERT_EQ(x.voxels, firstSizes[wanted++->first.first]);
    }
    EXPECT_THAT([&] { MeasureOverlap(overlap); }, RefusesWith("layered maps"));
  }
}

TEST_P(LabelOverlaps, CountPast32Bits) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "It is too slow for a few cores";
  }
  const std::uint8_t label = 3;
  const ImageView constant{{&label, PixelType::UInt8, {0, 0, 0}}, PlainGrid(3, {2048, 2048, 1025})};
  const LabelOverlap overlap = ComputeLabelOverlap(constant, constant, context);
  ASSERT_EQ(overlap.pairs.size(), 1U);
  EXPECT_EQ(overlap.pairs[0].voxels, 2048ULL * 2048 * 1025);
}

TEST_P(LabelOverlaps, OfEmptyMapsAreZeroNotInfinite) {
  const std::vector<float> zeros(12);
  const ImageView map = ViewOf(zeros.data(), PlainGrid(2, {4, 3, 1}));
  const LabelOverlap overlap = ComputeLabelOverlap(map, map, context);
  for (const OverlapMeasures& m : {MeasureOverlap(overlap), MeasureOverlap(overlap, 7)}) {
    EXPECT_THAT((std::array{m.dice, m.jaccard, m.targetOverlap, m.volumeSimilarity, m.falseNegativeError,
                            m.falsePositiveError, m.falseDiscoveryRate}),
                testing::Each(0));
  }
  EXPECT_EQ(MeasureOverlap(overlap, 0).dice, 1);
}

TEST_P(LabelOverlaps, NameWhatIsWrong) {
  const std::vector<float> labels{1, 2, 3, 4};
  const ImageView map = ViewOf(labels.data(), PlainGrid(2, {2, 2, 1}));
  for (const float value : {0.5F, kNaN, 1e30F}) {
    const std::vector<float> values{1, 2, value, 4};
    EXPECT_THAT([&] { ComputeLabelOverlap(map, ViewOf(values.data(), map.geometry), context); },
                RefusesWith("The second label map holds a value that is not a whole number"));
  }
  const ImageView row = ViewOf(labels.data(), PlainGrid(2, {4, 1, 1}));
  EXPECT_THAT([&] { ComputeLabelOverlap(map, row, context); }, RefusesWith("another size"));
  ImageView layerless = map;
  layerless.pixels.components = 0;
  EXPECT_THAT([&] { ComputeLabelOverlap(map, layerless, context); }, RefusesWith("no layers"));
}

}  // namespace
}  // namespace cudafilters::label_overlap_test
