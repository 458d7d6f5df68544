#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/plain_grid.h"
#include "Testing/Support/shell.h"
#include "core/memory/buffer.h"
#include "core/sets/count_matrix.h"

namespace cudafilters::sets_test {
namespace {

using Counts = std::vector<std::uint32_t>;
using Method = IntersectionMethod;

Geometry Plane(std::int64_t width, std::int64_t height) {
  return PlainGrid(2, {width, height, 1});
}

// One collection as bytes, as shuffled lists with repeats, and as bits with rubbish after each row. Set 1 is empty and
// set 2 is full.
struct Sample {
  Sample(int sets, int elements, double density, unsigned seed = 1)
      : count(sets), universe(elements), stride(elements / 64 + 2), words(count * stride, ~std::uint64_t{0}) {
    std::mt19937 engine(seed);
    for (int set = 0; set < count; ++set) {
      for (int element = 0; element < universe; ++element) {
        const bool holds = set == 2 || (set != 1 && engine() < density * 0x1p32);
        bytes.push_back(holds ? 1 + element % 255 : 0);
        lists.elements.insert(lists.elements.end(), holds ? 1 + engine() % 4 / 3 : 0, element);
        words[set * stride + element / 64] ^= std::uint64_t{!holds} << (element % 64);
      }
      std::shuffle(lists.elements.begin() + lists.offsets.back(), lists.elements.end(), engine);
      lists.CloseSet();
    }
  }

  SetRows Rows() const { return {ViewOf(bytes.data(), Plane(universe, count))}; }
  SetBits Bits() const { return {count, universe, words.data(), stride}; }
  std::vector<SetsView> Forms() const {
    SetMasks masks;
    for (int set = 0; set < count; ++set) {
      masks.masks.push_back(Crop(Rows().image, {0, set, 0}, {universe, 1, 1}));
    }
    return {lists.view(), Bits(), Rows(), masks};
  }

  std::int64_t count;
  std::int64_t universe;
  std::int64_t stride;
  std::vector<std::uint64_t> words;
  std::vector<std::uint8_t> bytes;
  OwnedSets lists;
};

Counts PlainCounts(const Sample& a, const Sample& b) {
  Counts counts;
  for (auto row = a.bytes.begin(); row != a.bytes.end(); row += a.universe) {
    for (auto column = b.bytes.begin(); column != b.bytes.end(); column += b.universe) {
      std::uint32_t shared = 0;
      for (std::int64_t element = 0; element < a.universe; ++element) {
        shared += (row[element] != 0) & (column[element] != 0);
      }
      counts.push_back(shared);
    }
  }
  return counts;
}

std::vector<double> PlainScores(const Sample& a, const Sample& b, SetMeasure measure) {
  const auto size = [](const Sample& sample, std::int64_t set) {
    const auto row = sample.bytes.begin() + set * sample.universe;
    return static_cast<double>(sample.universe - std::count(row, row + sample.universe, 0));
  };
  std::vector<double> scores;
  for (const double shared : PlainCounts(a, b)) {
    const auto cell = static_cast<std::int64_t>(scores.size());
    const double both = std::max(size(a, cell / b.count) + size(b, cell % b.count), 1.0);
    const std::array<double, 3> byMeasure{shared, 2 * shared / both, shared / (both - shared)};
    scores.push_back(byMeasure.at(static_cast<std::size_t>(measure)));
  }
  return scores;
}

class Intersections : public BackendTest {
 protected:
  ~Intersections() override { SetDeviceMemoryLimit(0); }

  static std::vector<IntersectionSettings> Paths(std::int64_t blockSide = 0, SetMeasure measure = SetMeasure::Count) {
    std::vector<IntersectionSettings> paths{{measure, Method::Dense, true, blockSide},
                                            {measure, Method::Sparse, true, blockSide}};
    if (GetParam() == Backend::Cuda) {
      paths.push_back({measure, Method::Dense, false, blockSide});
    }
    return paths;
  }

  template <class T = std::uint32_t>
  std::vector<T> Matrix(const SetsView& first, const std::optional<SetsView>& second = {},
                        const IntersectionSettings& settings = {}) {
    const Geometry grid = Plane(CountOf(second.value_or(first)), CountOf(first));
    std::vector<T> matrix(grid.Voxels(), 77);
    summary = ComputeIntersections(first, second, MutableViewOf(matrix.data(), grid), settings, context);
    return matrix;
  }

  IntersectionSummary summary;
};
ON_BOTH_BACKENDS(Intersections);

TEST_P(Intersections, AreExactAtSizesThatFitNoTile) {
  // The widest makes the CUDA kernels share out a tile, and the host's take two chunks.
  for (const auto& [rows, columns, universe, density] : std::vector<std::tuple<int, int, int, double>>{
           {1, 1, 1, 1}, {3, 5, 63, 0.5}, {17, 64, 1024, 0.9}, {391, 131, 4161, 0.05}, {19, 7, 70001, 0.3}}) {
    const Sample a(rows, universe, density);
    const Sample b(columns, universe, density, 2);
    const Counts self = PlainCounts(a, a);
    const Counts cross = PlainCounts(a, b);
    for (const std::int64_t side : {0, rows / 3 + 1}) {
      for (const IntersectionSettings& path : Paths(side)) {
        SCOPED_TRACE(Concat(rows, " sets, side ", side, ", ", path.method, ", tensor cores ", path.tensorCores));
        EXPECT_EQ(Matrix(a.Bits(), {}, path), self);
        EXPECT_EQ(Matrix(a.lists.view(), b.lists.view(), path), cross);
        EXPECT_EQ(summary.method, path.method);
        EXPECT_LE(summary.tensorCores, path.tensorCores);
        EXPECT_EQ(summary.backend, GetParam());
      }
    }
  }
}

TEST_P(Intersections, TakeEveryFormAgainstEveryOther) {
  const Sample a(21, 333, 0.2);
  const Sample b(9, 333, 0.6, 2);
  for (const SetsView& first : a.Forms()) {
    for (const SetsView& second : b.Forms()) {
      for (const IntersectionSettings& path : Paths()) {
        EXPECT_EQ(Matrix(first, second, path), PlainCounts(a, b)) << first.index() << second.index() << path.method;
        EXPECT_THAT(Counts(&summary.firstSizes[1], &summary.firstSizes[3]), testing::ElementsAre(0, 333));
      }
    }
  }
  const SetRows slices{ViewOf(a.bytes.data(), PlainGrid(3, {9, 37, 21}))};
  EXPECT_EQ(Matrix(slices), PlainCounts(a, a));
}

TEST_P(Intersections, TakeHugeElementsAndOnlyEmptySets) {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  const OwnedSets sets{{0, 3, 5, 5}, {kHuge, 7, kHuge - 1, kHuge, kHuge}};
  const OwnedSets empty{{0, 0, 0}, {}};
  for (const IntersectionSettings& path : Paths()) {
    EXPECT_EQ(Matrix(sets.view(), {}, path), (Counts{3, 1, 0, 1, 1, 0, 0, 0, 0}));
    EXPECT_EQ(Matrix(empty.view(), {}, path), Counts(4));
  }
}

TEST_P(Intersections, TakeLabelMaps) {
  const std::vector<std::int32_t> a{0, 16777217, 16777217, -4, -4, -4};
  const std::vector<std::uint8_t> mask{1, 1, 0, 0, 1, 1};
  const LabelSets labels = SetsOfLabels(ViewOf(a.data(), Plane(3, 2)), context);
  EXPECT_THAT(labels.labels, testing::ElementsAre(-4, 16777217));
  EXPECT_EQ(Matrix(labels.sets.view(), SetMasks{{ViewOf(mask.data(), Plane(3, 2))}}), (Counts{2, 1}));
}

TEST_P(Intersections, GiveScoresAndClampNarrowCounts) {
  const Sample a(37, 300, 0.4);
  for (const SetMeasure measure : {SetMeasure::Count, SetMeasure::Dice, SetMeasure::Jaccard}) {
    for (const IntersectionSettings& path : Paths(16, measure)) {
      EXPECT_EQ(Matrix<double>(a.Rows(), {}, path), PlainScores(a, a, measure));
    }
  }
  EXPECT_EQ(Matrix<std::uint8_t>(a.Rows())[2 * 37 + 2], 255);
}

TEST_P(Intersections, StreamBlocksThatCoverTheMatrixOnce) {
  const Sample a(101, 200, 0.3);
  const Counts expected = PlainCounts(a, a);
  const TemporaryFolder folder;
  for (const IntersectionSettings& path : Paths(30)) {
    Counts sums(expected.size());
    const auto add = [&](const CountBlock& block) {
      EXPECT_LE(block.rows * block.columns, 900);
      for (std::int64_t cell = 0; cell < block.rows * block.columns; ++cell) {
        sums.at((block.firstRow + cell / block.columns) * a.count + block.firstColumn + cell % block.columns) +=
            block.counts[cell];
      }
    };
    StreamIntersections(a.Bits(), {}, add, path, context);
    EXPECT_EQ(sums, expected);

    WriteIntersections(a.Bits(), {}, folder / "matrix.nrrd", path, context);
    const std::string file = ReadText(folder / "matrix.nrrd");
    EXPECT_TRUE(file.substr(file.find("\n\n") + 2) ==
                std::string(reinterpret_cast<const char*>(expected.data()), 4 * expected.size()));
  }
}

using Triples = std::vector<std::array<std::int64_t, 3>>;

Triples PlainMatches(const Sample& a, const Sample& b, const MatchRule& rule, SetMeasure measure) {
  const Counts counts = PlainCounts(a, b);
  const std::vector<double> scores = PlainScores(a, b, measure);
  Triples matches;
  for (std::int64_t i = 0; i < a.count; ++i) {
    std::set<std::pair<double, std::int64_t>> ranked;
    for (std::int64_t j = &a == &b && !rule.best ? i : 0; j < b.count; ++j) {
      if (const double score = scores[i * b.count + j]; score > 0 && score >= rule.minimum && (&a != &b || i != j)) {
        ranked.emplace(-score, j);
      }
    }
    std::for_each_n(ranked.begin(), std::min<std::size_t>(ranked.size(), rule.best.value_or(b.count)),
                    [&](const auto& entry) {
                      matches.push_back({i, entry.second, counts[i * b.count + entry.second]});
                    });
  }
  return matches;
}

TEST_P(Intersections, MatchAboveAMinimumOrTheBest) {
  const Sample a(103, 60, 0.2);
  const Sample b(75, 60, 0.2, 2);
  for (const auto& [measure, minimum] :
       {std::pair{SetMeasure::Count, 4.0}, {SetMeasure::Dice, 0.25}, {SetMeasure::Jaccard, 0.2}}) {
    for (const MatchRule& rule : {MatchRule{}, {minimum}, {0, 1}, {0, 6}, {minimum, 20}, {0, 1000}}) {
      for (const Sample* other : {&a, &b}) {
        const Triples expected = PlainMatches(a, *other, rule, measure);
        ASSERT_FALSE(expected.empty());
        const auto second = other == &a ? std::nullopt : std::optional<SetsView>(b.Bits());
        for (const IntersectionSettings& path : Paths(45, measure)) {
          Triples found;
          for (const SetMatch& match : FindMatches(a.Bits(), second, rule, path, context).matches) {
            found.push_back({match.first, match.second, match.count});
          }
          EXPECT_EQ(found, expected) << measure << ' ' << path.method << ' ' << rule.best.value_or(0);
        }
      }
    }
  }
}

TEST_P(Intersections, ChooseTheMethodByDensityAndSkew) {
  const auto chosen = [&](int own, int common) {
    OwnedSets sets;
    for (int set = 0; set < 8000; ++set) {
      for (int i = 0; i < own + common; ++i) {
        sets.elements.push_back(i < common ? i : set * own + i);
      }
      sets.CloseSet();
    }
    const Executor executor(context);
    return sets::CountMatrix(executor, sets.view(), {}, {}).Summary().method;
  };
  EXPECT_EQ(chosen(0, 100), Method::Dense);
  EXPECT_EQ(chosen(100, 0), Method::Sparse);
  // Under 1% dense, but every pair shares most of its elements.
  EXPECT_EQ(chosen(10, 300), Method::Dense);
}

TEST_P(Intersections, WorkOnTheDeviceAndInLittleMemory) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "It is about device memory";
  }
  const Sample a(700, 1500, 0.1);
  const Counts expected = PlainCounts(a, a);
  {
    const Executor executor(context);
    const Buffer<std::uint64_t> words(executor, a.words);
    const Buffer<std::int64_t> offsets(executor, a.lists.offsets);
    const Buffer<std::int64_t> elements(executor, a.lists.elements);
    const SetBits bits{a.count, a.universe, words.data(), a.stride, Location::Device};
    const SetLists lists{a.count, offsets.data(), elements.data(), PixelType::Int64, Location::Device};
    Buffer<std::uint32_t> counts(executor, Counts(expected.size(), 77));
    executor.Wait();
    const auto matrix = MutableViewOf(counts.data(), Plane(a.count, a.count), Location::Device);
    ComputeIntersections(bits, lists, matrix, {}, context);
    EXPECT_EQ(counts.ToVector(), expected);

    // As on a card with less shared memory, where the tensor kernel has two stages.
    sets::Collection packed = std::move(sets::Collection::Load(executor, bits, {}).front());
    counts.Zero();
    executor.Dispatch([&](auto on) {
      if constexpr (std::is_same_v<decltype(on), Cuda>) {
        on.sharedBytesPerBlock = std::min(on.sharedBytesPerBlock, 99 << 10);
      }
      const sets::CountRows rows{counts.data(), a.count};
      sets::MultiplyDense(on, {packed.AsBits(), packed.AsBits(), 700, 700, rows, rows}, sets::HasBitTensorCores(on));
    });
    EXPECT_EQ(counts.ToVector(), expected);
  }
  SetDeviceMemoryLimit(600'000);
  EXPECT_EQ(Matrix(a.Rows()), expected);
  SetDeviceMemoryLimit(100'000);
  EXPECT_THROW(Matrix(a.Rows()), OutOfDeviceMemory);
}

TEST_P(Intersections, ReportProgressAndLeaveNoFileWhenCancelled) {
  const Sample a(50, 100, 0.5);
  std::vector<double> fractions;
  context.progress = [&](double fraction, const std::string& /*stage*/) { fractions.push_back(fraction); };
  Matrix(a.Bits(), {}, Paths(16).front());
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.back(), 1);

  fractions.clear();
  context.cancelled = [&] { return !fractions.empty() && fractions.back() > 0.5; };
  const TemporaryFolder folder;
  EXPECT_THROW(WriteIntersections(a.Bits(), {}, folder / "matrix.nrrd", Paths(16).front(), context), Cancelled);
  EXPECT_FALSE(std::filesystem::exists(folder / "matrix.nrrd"));
}

TEST_P(Intersections, NameWhatIsWrong) {
  const Sample a(5, 10, 0.5);
  const auto lists = [&](const OwnedSets& sets) { return [this, sets] { Matrix(sets.view()); }; };
  EXPECT_THAT(lists({{0, 1, 2}, {3, -1}}), RefusesWith("element in set 1 that is negative"));
  EXPECT_THAT(lists({{0, 2, 1}, {3, 4}}), RefusesWith("offsets that are negative or fall"));
  EXPECT_THAT([&] { FindMatches(SetMasks{}, {}, {}, {}, context); }, RefusesWith("has 0 sets"));
  EXPECT_THAT([&] { Matrix(a.Rows(), Sample(5, 11, 0.5).Rows()); }, RefusesWith("masks of different sizes"));
  EXPECT_THAT([&] { Matrix(a.Rows(), OwnedSets{{0, 1}, {1LL << 40}}.view()); }, RefusesWith("more than 2147483647"));
  EXPECT_THAT([&] { Matrix(a.Rows(), {}, {SetMeasure::Dice}); }, RefusesWith("cannot hold the measure dice"));
  const auto match = [&](const MatchRule& rule) {
    return [&, rule] { FindMatches(a.Bits(), {}, rule, {SetMeasure::Dice}, context); };
  };
  EXPECT_THAT(match({1.5}), RefusesWith("minimum dice cannot be 1.5"));
  EXPECT_THAT(match({0, 0}), RefusesWith("give at least 1"));
  EXPECT_THAT(match({0, {}, 2}), RefusesWith("More than 2 pairs match"));
  EXPECT_THAT(match({0, 3, 10}), RefusesWith("more than 10 pairs"));
}

}  // namespace
}  // namespace cudafilters::sets_test
