#include "core/histogram/histogram.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/memory/buffer.h"

namespace cudafilters::histogram_test {
namespace {

using testing::ElementsAre;
using Counts = std::vector<std::uint64_t>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Geometry GridOf(const Index3& size) {
  Geometry grid;
  grid.size = size;
  return grid;
}

// Values stored as pixels of a type chosen at run time.
class Stored {
 public:
  Stored(PixelType type, const std::vector<double>& values, const Index3& size)
      : type_(type), size_(size), words_(values.size()) {
    const MutablePixels pixels{words_.data(), type, {1, 0, 0}};
    for (std::size_t i = 0; i < values.size(); ++i) {
      pixels.Store({static_cast<std::int64_t>(i), 0, 0}, values[i]);
    }
  }
  Stored(PixelType type, const std::vector<double>& values)
      : Stored(type, values, {static_cast<std::int64_t>(values.size()), 1, 1}) {}

  ImageView view() const { return {{words_.data(), type_, DenseStrides(size_)}, GridOf(size_)}; }
  const std::vector<std::uint64_t>& words() const { return words_; }

 private:
  PixelType type_;
  Index3 size_;
  std::vector<std::uint64_t> words_;
};

// The definition: -1 is below the range, and the number of bins is above it.
std::int64_t PlainBin(const std::vector<double>& edges, double value) {
  return value == edges.back() ? static_cast<std::int64_t>(edges.size()) - 2
                               : std::upper_bound(edges.begin(), edges.end(), value) - edges.begin() - 1;
}

void ExpectPlainCounts(const Histogram& actual, const ImageView& image, const std::optional<ImageView>& mask = {}) {
  Counts positions(actual.edges.size() + 1);
  std::uint64_t nonFinite = 0;
  std::uint64_t maskedOut = 0;
  for (std::int64_t i = 0; i < image.geometry.Voxels(); ++i) {
    const Index3 index = IndexAt(i, image.geometry.size);
    const double value = image.pixels.Load(index);
    if (mask && mask->pixels.Load(index) == 0) {
      ++maskedOut;
    } else {
      ++(std::isfinite(value) ? positions[PlainBin(actual.edges, value) + 1] : nonFinite);
    }
  }
  EXPECT_TRUE(std::equal(actual.counts.begin(), actual.counts.end(), positions.begin() + 1, positions.end() - 1));
  EXPECT_THAT((Counts{actual.below, actual.above, actual.nonFinite, actual.maskedOut}),
              ElementsAre(positions.front(), positions.back(), nonFinite, maskedOut));
}

// Most values lie on an edge or next to one, in float or in double. A few are outside the range, or not finite.
std::vector<double> AwkwardValues(Random& random, const std::vector<double>& edges, std::int64_t count) {
  const double width = edges.back() - edges.front();
  std::vector<double> values(count);
  for (double& value : values) {
    const double edge = edges[static_cast<std::size_t>(random.Uniform(0, static_cast<double>(edges.size())))];
    const double way = random.Uniform(0, 1) < 0.5 ? -kInfinity : kInfinity;
    const std::array<double, 8> kinds{edge,
                                      std::nextafter(edge, way),
                                      std::nextafter(static_cast<float>(edge), static_cast<float>(way)),
                                      edge + random.Uniform(-1, 1),
                                      edges.front() + width * random.Uniform(-0.1, 1.1),
                                      way < 0 ? edges.front() : edges.back(),
                                      way,
                                      kNaN};
    value = kinds[static_cast<std::size_t>(random.Uniform(0, 1) < 0.9 ? random.Uniform(0, 5) : random.Uniform(5, 8))];
  }
  return values;
}

std::vector<double> Draws(Random& random, std::int64_t count, double low, double high) {
  std::vector<double> values(count);
  std::generate(values.begin(), values.end(), [&] { return random.Uniform(low, high); });
  return values;
}

using Histograms = BackendTest;

TEST(EvenEdges, AreThoseOfNumpy) {
  EXPECT_THAT(EvenEdges(10, {0, 1}), ElementsAre(0, 0.1, 0.2, 0.30000000000000004, 0.4, 0.5, 0.6000000000000001,
                                                 0.7000000000000001, 0.8, 0.9, 1));
  EXPECT_THAT(EvenEdges(2, {7, 7}), ElementsAre(6.5, 7, 7.5));
  EXPECT_THAT(EvenEdges(4, {-0x1p1023, 0x1p1023}), ElementsAre(-0x1p1023, -0x1p1022, 0, 0x1p1022, 0x1p1023));
}

TEST_P(Histograms, CloseTheLastBinAndCountOtherVoxelsApart) {
  const Stored image(PixelType::Float32, {-1, 0, 0.5, 1, 2, 3, 3, 4, 5, kNaN, kInfinity, -kInfinity});
  const Histogram given = ComputeHistogram(image.view(), {3, ValueRange{0, 3}}, {}, context);
  EXPECT_THAT(given.counts, ElementsAre(2, 1, 3));
  EXPECT_THAT((Counts{given.below, given.above, given.nonFinite}), ElementsAre(1, 2, 3));
  EXPECT_EQ(given.backend, GetParam());

  const Histogram found = ComputeHistogram(image.view(), {3}, {}, context);
  EXPECT_THAT(found.edges, ElementsAre(-1, 1, 3, 5));
  EXPECT_THAT(found.counts, ElementsAre(3, 2, 4));
}

TEST_P(Histograms, GiveARangeToAConstantImageAndToOneWithoutValues) {
  EXPECT_THAT(ComputeHistogram(Stored(PixelType::Int16, {7, 7, 7}).view(), {2}, {}, context).counts, ElementsAre(0, 3));
  const Histogram none = ComputeHistogram(Stored(PixelType::Float64, {kNaN}).view(), {2}, {}, context);
  EXPECT_THAT(none.edges, ElementsAre(0, 0.5, 1));
  EXPECT_THAT(none.counts, ElementsAre(0, 0));
}

TEST_P(Histograms, AreExactAtTheEdgesForEveryPixelType) {
  Random random(1);
  const std::vector<ValueRange> ranges{{0, 1},         {-100.3, 117.9}, {0, 65536},      {1e6, 1e6 + 0.7},
                                       {1, 1 + 1e-15}, {-1e60, 1e60},   {-1e-40, 3e-40}, {-3e9, 5e9}};
  for (int type = 0; type <= static_cast<int>(PixelType::Float64); ++type) {
    for (const std::int64_t bins : {1, 7, 256, 4099, 40000, 65536}) {
      for (const ValueRange& range : ranges) {
        SCOPED_TRACE(Concat("type ", type, ", ", bins, " bins up to ", range.high));
        const Stored image(static_cast<PixelType>(type), AwkwardValues(random, EvenEdges(bins, range), 4199),
                           {19, 17, 13});
        ExpectPlainCounts(ComputeHistogram(image.view(), {bins, range}, {}, context), image.view());
      }
    }
  }
}

TEST_P(Histograms, FollowUnevenAndRepeatedEdges) {
  Random random(2);
  const std::vector<double> edges{-5, -4.9, 0, 0, 0.25, 3, 90, 90};
  const Stored image(PixelType::Float32, AwkwardValues(random, edges, 3001));
  const Histogram histogram =
      ComputeHistogram(image.view(), {7, {}, [&](const ValueRange&) { return std::vector(edges); }}, {}, context);
  EXPECT_EQ(histogram.edges, edges);
  ExpectPlainCounts(histogram, image.view());
}

TEST_P(Histograms, CountInt16AcrossTheWholeType) {
  std::vector<double> values;
  for (int value = -32768; value <= 32767; ++value) {
    values.insert(values.end(), 3, value);
  }
  const Stored image(PixelType::Int16, values);
  EXPECT_EQ(ComputeHistogram(image.view(), {65536}, {}, context).counts, Counts(65536, 3));
  EXPECT_EQ(ComputeHistogram(image.view(), {256}, {}, context).counts, Counts(256, 768));
}

TEST_P(Histograms, CountMillionsOfBins) {
  Random random(3);
  for (const std::int64_t bins : {300'000, 1'000'000, 1 << 24}) {
    const ValueRange range{-0.3, 1000};
    const Stored image(PixelType::Float32, AwkwardValues(random, EvenEdges(bins, range), 200'003));
    ExpectPlainCounts(ComputeHistogram(image.view(), {bins, range}, {}, context), image.view());
  }
}

TEST_P(Histograms, CountMoreEqualVoxelsThan32BitsHold) {
  const std::vector<std::uint8_t> row(65536, 9);
  ImageView image = ViewOf(row.data(), GridOf({65536, 256, 257}));
  image.pixels.strides = {1, 0, 0};
  EXPECT_THAT(ComputeHistogram(image, {2, ValueRange{0, 10}}, {}, context).counts,
              ElementsAre(0, (std::uint64_t{1} << 32) + (1 << 24)));
}

// Enough voxels for every thread of a GPU to loop, and for every host thread to get a share.
TEST_P(Histograms, CountLargeImagesWithAnyNumberOfThreads) {
  Random random(4);
  const std::vector<double> values = Draws(random, 9'000'011, 0, 200);
  for (const PixelType type : {PixelType::UInt8, PixelType::Float32}) {
    const Stored image(type, values);
    context.threads = 1;
    const Histogram alone = ComputeHistogram(image.view(), {11}, {}, context);
    ExpectPlainCounts(alone, image.view());
    context.threads = 7;
    EXPECT_EQ(ComputeHistogram(image.view(), {11}, {}, context).counts, alone.counts);
  }
}

TEST_P(Histograms, TakeCountsAndRangeFromInsideTheMask) {
  const Stored image(PixelType::Float32, {-50, 1, 2, 3, kNaN, kNaN, 50});
  const Stored mask(PixelType::Float64, {0, 1e-300, -1, 255, 1, 0, 0});
  const Histogram histogram = ComputeHistogram(image.view(), {2}, mask.view(), context);
  EXPECT_THAT(histogram.edges, ElementsAre(1, 2, 3));
  EXPECT_THAT(histogram.counts, ElementsAre(1, 2));
  EXPECT_THAT((Counts{histogram.nonFinite, histogram.maskedOut}), ElementsAre(1, 3));
}

TEST_P(Histograms, ReadStridedViewsWhereTheyLie) {
  Random random(5);
  const Index3 size{601, 23, 11};
  const Stored mask(PixelType::UInt8, Draws(random, Product(size), 0, 1), size);
  const Executor executor(context);
  for (const PixelType type : {PixelType::Int8, PixelType::Float32}) {
    const Stored image(type, Draws(random, Product(size), -100, 100), size);
    const Buffer<std::uint64_t> resident(executor, image.words());
    executor.Wait();
    ImageView placed = image.view();
    placed.pixels.data = resident.data();
    placed.location = GetParam() == Backend::Cuda ? Location::Device : Location::Host;
    const auto slab = [&](const ImageView& view) { return Crop(view, {0, 0, 1}, {601, 23, 9}); };  // Not aligned.
    const auto box = [&](const ImageView& view) { return Crop(view, {3, 2, 1}, {590, 19, 9}); };
    const auto mirrored = [&](const ImageView& view) {
      ImageView backwards = Crop(view, {600, 0, 0}, {300, 23, 11});
      backwards.pixels.strides[0] = -2;
      return backwards;
    };
    for (const auto& cut : std::vector<std::function<ImageView(const ImageView&)>>{slab, box, mirrored}) {
      ExpectPlainCounts(ComputeHistogram(cut(placed), {37}, {}, context), cut(image.view()));
      ExpectPlainCounts(ComputeHistogram(cut(placed), {37}, cut(mask.view()), context), cut(image.view()),
                        cut(mask.view()));
    }
  }
}

TEST_P(Histograms, TileToStayUnderTheMemoryLimit) {
  Random random(6);
  for (const Index3& size : {Index3{61, 53, 47}, Index3{401, 379, 1}, Index3{150'001, 1, 1}}) {
    const Stored image(PixelType::Float32, Draws(random, Product(size), -3, 9), size);
    const Stored mask(PixelType::UInt8, Draws(random, Product(size), 0, 1), size);
    const std::size_t before = QueryBusTraffic().uploadedBytes;
    const Histogram whole = ComputeHistogram(image.view(), {100}, mask.view(), context);
    EXPECT_LT(QueryBusTraffic().uploadedBytes - before, 6 * Product(size)) << "Both passes share one upload.";
    SetDeviceMemoryLimit(200'000);
    Histogram tiled;
    EXPECT_NO_THROW(tiled = ComputeHistogram(image.view(), {100}, mask.view(), context));
    SetDeviceMemoryLimit(0);
    EXPECT_EQ(HistogramJson(tiled), HistogramJson(whole));
  }
}

TEST_P(Histograms, OfPairsAreExact) {
  Random random(7);
  const Index3 size{41, 37, 7};
  const Stored mask(PixelType::UInt8, Draws(random, Product(size), 0, 2), size);
  for (const PixelType type : {PixelType::Float32, PixelType::Int16, PixelType::Float64}) {
    for (const std::int64_t bins : {1, 64, 300, 1500}) {
      for (const bool masked : {false, true}) {
        SCOPED_TRACE(Concat("type ", static_cast<int>(type), ", ", bins, " bins, masked ", masked));
        const std::array<Binning, 2> binnings{{{bins, ValueRange{-1.7, 30}}, {bins + 3, ValueRange{0, 999}}}};
        const std::array edges{EvenEdges(bins, {-1.7, 30}), EvenEdges(bins + 3, {0, 999})};
        const Stored first(PixelType::Float32, AwkwardValues(random, edges[0], Product(size)), size);
        const Stored second(type, AwkwardValues(random, edges[1], Product(size)), size);
        Counts counts(bins * (bins + 3));
        Counts apart(3);
        for (std::int64_t i = 0; i < Product(size); ++i) {
          const double a = first.view().pixels.Load({i, 0, 0});
          const double b = second.view().pixels.Load({i, 0, 0});
          const std::int64_t row = PlainBin(edges[0], a);
          const std::int64_t column = PlainBin(edges[1], b);
          if (masked && mask.view().pixels.Load({i, 0, 0}) == 0) {
            ++apart[0];
          } else if (!std::isfinite(a) || !std::isfinite(b)) {
            ++apart[1];
          } else {
            ++(row < 0 || row >= bins || column < 0 || column >= bins + 3 ? apart[2]
                                                                          : counts[row * (bins + 3) + column]);
          }
        }
        const JointHistogram joint = ComputeJointHistogram(first.view(), second.view(), binnings,
                                                           masked ? std::optional(mask.view()) : std::nullopt, context);
        EXPECT_TRUE(joint.counts == counts);
        EXPECT_EQ((Counts{joint.maskedOut, joint.nonFinite, joint.outside}), apart);
      }
    }
  }
}

TEST(Information, MatchesTablesWorkedOutByHand) {
  const double bit = std::log(2.0);
  const Information independent = InformationOf({1, 1, 2, 1, 1, 2}, 3);
  EXPECT_NEAR(independent.entropies[0], bit, 1e-15);
  EXPECT_NEAR(independent.entropies[1], 1.5 * bit, 1e-15);
  EXPECT_NEAR(independent.jointEntropy, 2.5 * bit, 1e-15);
  EXPECT_NEAR(independent.mutual, 0, 1e-15);
  EXPECT_NEAR(independent.normalizedMutual, 1, 1e-15);
  EXPECT_NEAR(InformationOf({0, 5, 5, 0}, 2).mutual, bit, 1e-15);
  EXPECT_NEAR(InformationOf({0, 5, 5, 0}, 2).normalizedMutual, 2, 1e-15);
  EXPECT_EQ(InformationOf({0, 0}, 2).mutual, 0);
  EXPECT_EQ(InformationOf({0, 9}, 2).normalizedMutual, 1);
}

TEST_P(Histograms, AreWrittenAsJson) {
  const Stored first(PixelType::Float32, {0, 0, 2, 2, kNaN});
  const Stored second(PixelType::UInt8, {3, 3, 0, 0, 1});
  const auto single = nlohmann::json::parse(HistogramJson(ComputeHistogram(first.view(), {2}, {}, context)));
  EXPECT_EQ(single["version"], 1);
  EXPECT_EQ(single["backend"], NameOf(GetParam()));
  EXPECT_EQ(single["counts"].dump(), "[2,2]");
  EXPECT_EQ(single["edges"].dump(), "[0.0,1.0,2.0]");
  EXPECT_EQ(single["non_finite_voxels"], 1);

  const auto joint = nlohmann::json::parse(
      HistogramJson(ComputeJointHistogram(first.view(), second.view(), {Binning{2}, Binning{3}}, {}, context)));
  EXPECT_EQ(joint["counts"].dump(), "[[0,0,2],[2,0,0]]");
  EXPECT_EQ(joint["edges"].dump(), "[[0.0,1.0,2.0],[0.0,1.0,2.0,3.0]]");
  EXPECT_NEAR(joint["mutual_information"].get<double>(), std::log(2.0), 1e-15);
  EXPECT_NEAR(joint["normalized_mutual_information"].get<double>(), 2, 1e-15);
}

TEST_P(Histograms, NameWhatIsWrong) {
  const Stored image(PixelType::Float32, {1, 2, 3});
  const auto with = [&](const Binning& binning) {
    return [&, binning] { ComputeHistogram(image.view(), binning, {}, context); };
  };
  const auto withEdges = [&](const std::vector<double>& edges) {
    return with({2, {}, [=](const ValueRange&) { return edges; }});
  };
  EXPECT_THAT(with({0}), RefusesWith("zero bins"));
  EXPECT_THAT(with({kMostBins + 1}), RefusesWith("268435457 bins"));
  EXPECT_THAT(with({4, ValueRange{5, 1}}), RefusesWith("range from 5 to 1 is reversed"));
  EXPECT_THAT(with({4, ValueRange{0, kNaN}}), RefusesWith("is not finite"));
  EXPECT_THAT(withEdges({0, 1}), RefusesWith("cannot have 2 edges"));
  EXPECT_THAT(withEdges({0, 2, 1}), RefusesWith("edges descend"));
  EXPECT_THAT(withEdges({0, 1, kInfinity}), RefusesWith("not all finite"));

  const Stored shorter(PixelType::UInt8, {1, 1});
  EXPECT_THAT([&] { ComputeHistogram(image.view(), {}, shorter.view(), context); },
              RefusesWith("The mask has 2 x 1 x 1 voxels, but the image has 3 x 1 x 1"));
  EXPECT_THAT([&] { ComputeJointHistogram(image.view(), shorter.view(), {}, {}, context); },
              RefusesWith("The second image has 2 x 1 x 1 voxels"));
  const Binning many{65536};
  EXPECT_THAT(
      [&] {
        ComputeJointHistogram(image.view(), image.view(), {many, many}, {}, context);
      },
      RefusesWith("65536 x 65536 bins"));
  ImageView colour = image.view();
  colour.pixels.components = 3;
  EXPECT_THAT([&] { ComputeHistogram(colour, {}, {}, context); }, RefusesWith("3 components"));
  context.cancelled = [] { return true; };
  EXPECT_THROW(with({})(), Cancelled);
}

ON_BOTH_BACKENDS(Histograms);

}  // namespace
}  // namespace cudafilters::histogram_test
