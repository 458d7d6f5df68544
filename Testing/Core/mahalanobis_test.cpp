#include "core/mahalanobis/mahalanobis.h"

#include <numeric>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/memory/buffer.h"

namespace cudafilters::mahalanobis_test {
namespace {

using Values = std::vector<double>;

struct Rows {
  int dimension;
  Values values;

  std::int64_t count() const { return static_cast<std::int64_t>(values.size()) / dimension; }
  const double* operator[](std::int64_t row) const { return &values[row * dimension]; }
  ImageView view() const { return ViewOfRows(values.data(), count(), dimension); }
};

// Correlated dimensions whose scales differ a hundredfold.
Rows Draw(Random& random, int count, int dimension, double offset = 0) {
  Rows rows{dimension, {}};
  for (int row = 0; row < count; ++row) {
    double carried = 0;
    for (int k = 0; k < dimension; ++k) {
      carried = 0.8 * carried + random.Uniform(-1, 1);
      rows.values.push_back(offset + carried * std::pow(10, k % 3 - 1));
    }
  }
  return rows;
}

// The textbook's way, with an inverse by Gauss-Jordan elimination.
struct Plain {
  explicit Plain(const Rows& rows) : size(rows.dimension), origin(rows[0]), mean(size), inverse(size, Values(size)) {
    const auto count = static_cast<double>(rows.count());
    std::vector<Values> covariance = inverse;
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      for (int i = 0; i < size; ++i) {
        mean[i] += (rows[row][i] - origin[i]) / count;
      }
    }
    for (std::int64_t row = 0; row < rows.count(); ++row) {
      const Values x = FromMean(rows[row]);
      for (int i = 0; i < size; ++i) {
        AddTo(covariance[i], x[i] / (count - 1), x);
        inverse[i][i] = 1;
      }
    }
    for (int k = 0; k < size; ++k) {
      const Values left = covariance[k];
      const Values right = inverse[k];
      for (int i = 0; i < size; ++i) {
        const double weight = ((i == k ? 1 : 0) - covariance[i][k]) / left[k];
        AddTo(covariance[i], weight, left);
        AddTo(inverse[i], weight, right);
      }
    }
  }

  static void AddTo(Values& sum, double weight, const Values& x) {
    std::transform(x.begin(), x.end(), sum.begin(), sum.begin(), [&](double a, double b) { return b + weight * a; });
  }
  Values Difference(const double* a, const double* b) const {
    Values x(size);
    std::transform(a, a + size, b, x.begin(), std::minus<>());
    return x;
  }
  Values FromMean(const double* point) const { return Difference(Difference(point, origin).data(), mean.data()); }
  double Length(const Values& x) const {
    double square = 0;
    for (int i = 0; i < size; ++i) {
      square += x[i] * std::inner_product(x.begin(), x.end(), inverse[i].begin(), 0.0);
    }
    return std::sqrt(square);
  }

  int size;
  const double* origin;
  Values mean;  // From the origin.
  std::vector<Values> inverse;
};

class Mahalanobis : public BackendTest {
 protected:
  Distribution Estimate(const Rows& rows) const { return EstimateDistribution(rows.view(), {}, context); }

  Values Distances(const ImageView& samples, const Distribution& distribution) const {
    Values distances(samples.geometry.Voxels());
    MahalanobisDistances(samples, distribution, MutableViewOf(distances.data(), samples.geometry), context);
    return distances;
  }

  Random random{4};
};

TEST_P(Mahalanobis, DistancesMatchAPlainReferenceFarFromTheOriginToo) {
  for (const int dimension : {1, 2, 3, 4, 5, 8, 9, 33, 101, 256}) {
    for (const double offset : {0.0, 1e6}) {
      const Rows reference = Draw(random, 2100, dimension, offset);
      const Rows query = Draw(random, 67, dimension, offset);
      const Plain plain(reference);
      const Values distances = Distances(query.view(), Estimate(reference));
      for (std::int64_t i = 0; i < query.count(); ++i) {
        ASSERT_NEAR(distances[i] / plain.Length(plain.FromMean(query[i])), 1, 1e-6) << dimension << "D at " << offset;
      }
    }
  }
}

TEST_P(Mahalanobis, PairsAndNeighboursMatchAPlainReference) {
  constexpr int kNearest = 3;
  for (const int dimension : {2, 7, 21, 256}) {
    const Rows reference = Draw(random, 601, dimension, 1e6);
    Rows query = Draw(random, dimension > 100 ? 3 : 70, dimension, 1e6);
    std::copy_n(reference[555], dimension, query.values.begin());
    query.values[0] += 1e-6;
    const Plain plain(reference);
    Distribution metric = Estimate(reference);
    metric.mean.clear();
    Geometry grid;
    grid.size = {reference.count(), query.count(), 1};
    Values pairs(grid.Voxels());
    MahalanobisPairDistances(query.view(), reference.view(), metric, MutableViewOf(pairs.data(), grid), context);
    const auto nearest = MahalanobisNeighbours(query.view(), reference.view(), metric, kNearest, context);
    for (std::int64_t i = 0; i < query.count(); ++i) {
      std::vector<std::pair<double, std::int64_t>> expected;
      for (std::int64_t j = 0; j < reference.count(); ++j) {
        expected.emplace_back(plain.Length(plain.Difference(query[i], reference[j])), j);
        ASSERT_NEAR(pairs[i * reference.count() + j] / expected.back().first, 1, 1e-6) << dimension << "D";
      }
      std::sort(expected.begin(), expected.end());
      for (int k = 0; k < kNearest; ++k) {
        ASSERT_EQ(nearest[i * kNearest + k].index, expected[k].second) << dimension << "D";
        ASSERT_NEAR(nearest[i * kNearest + k].distance / expected[k].first, 1, 1e-6);
      }
    }
  }
}

// Under the identity a distance is the Euclidean one. The clusters' widths span the point where products give way to
// differences, and each reference occurs twice.
TEST_P(Mahalanobis, TightClustersKeepTheirDigitsAndTheEarliestTwinComesFirst) {
  for (const std::pair<int, int>& shape : {std::pair(3, 701), std::pair(37, 701), std::pair(10, 2201)}) {
    const int dimension = shape.first;
    const Rows centres = Draw(random, 6, dimension);
    const auto scatter = [&](int count) {
      Rows rows{dimension, {}};
      for (int i = 0; i < count * dimension; ++i) {
        const int cluster = i / dimension % 6;
        rows.values.push_back(centres[cluster][i % dimension] + random.Uniform(-1, 1) * std::pow(10, -cluster));
      }
      return rows;
    };
    const Rows query = scatter(131);
    const Rows once = scatter(shape.second);
    Rows reference = once;
    reference.values.insert(reference.values.end(), once.values.begin(), once.values.end());
    Distribution identity{{}, Values(static_cast<std::size_t>(dimension) * dimension)};
    for (std::size_t at = 0; at < identity.covariance.size(); at += dimension + 1) {
      identity.covariance[at] = 1;
    }
    Geometry grid;
    grid.size = {reference.count(), query.count(), 1};
    Values pairs(grid.Voxels());
    MahalanobisPairDistances(query.view(), reference.view(), identity, MutableViewOf(pairs.data(), grid), context);
    for (const int count : {2, 16, 17}) {
      const auto nearest = MahalanobisNeighbours(query.view(), reference.view(), identity, count, context);
      for (std::int64_t i = 0; i < query.count(); ++i) {
        std::vector<std::pair<double, std::int64_t>> expected;
        for (std::int64_t j = 0; j < reference.count(); ++j) {
          const double square = std::inner_product(query[i], query[i] + dimension, reference[j], 0.0, std::plus<>(),
                                                   [](double a, double b) { return (a - b) * (a - b); });
          expected.emplace_back(std::sqrt(square), j);
          ASSERT_NEAR(pairs[i * reference.count() + j] / expected.back().first, 1, 1e-8) << dimension << "D";
        }
        std::partial_sort(expected.begin(), expected.begin() + count, expected.end());
        for (int k = 0; k < count; ++k) {
          ASSERT_EQ(nearest[i * count + k].index, expected[k].second) << dimension << "D, " << count;
        }
      }
    }
  }
}

TEST_P(Mahalanobis, FloatSamplesGiveTheDistancesOfTheirDoubles) {
  for (const int dimension : {9, 32, 131}) {
    Rows rows = Draw(random, 333, dimension);
    const std::vector<float> floats(rows.values.begin(), rows.values.end());
    rows.values.assign(floats.begin(), floats.end());
    const Distribution distribution = Estimate(rows);
    EXPECT_EQ(Distances(ViewOfRows(floats.data(), rows.count(), dimension), distribution),
              Distances(rows.view(), distribution));
  }
}

TEST_P(Mahalanobis, ASmallCovarianceGivesTheTrueDistance) {
  const Distribution small{{1, 2, 3}, {0.0009, 0, 0, 0, 0.0009, 0, 0, 0, 0.0009}};
  EXPECT_NEAR(Distances(Rows{3, {1.09, 2.12, 3}}.view(), small)[0], 5, 1e-12);
}

TEST_P(Mahalanobis, DuplicatesAreAtZeroAndTheEarliestComesFirst) {
  const Rows reference{2, {kNaN, 0, 3, 4, 0, 0, 3, 4}};
  const Rows query{2, {3, 4, 1, kNaN}};
  const auto nearest = MahalanobisNeighbours(query.view(), reference.view(), {{}, {1, 0, 0, 1}}, 4, context);
  EXPECT_THAT(nearest[0], testing::FieldsAre(0, 1));
  EXPECT_THAT(nearest[1], testing::FieldsAre(0, 3));
  EXPECT_THAT(nearest[2], testing::FieldsAre(testing::DoubleEq(5), 2));
  EXPECT_THAT(nearest[3], testing::FieldsAre(testing::IsNan(), -1));
  EXPECT_THAT(nearest[4], testing::FieldsAre(testing::IsNan(), -1));
}

TEST_P(Mahalanobis, MaskedAndNonFiniteSamplesAreLeftOut) {
  for (const int dimension : {3, 12}) {
    Rows all = Draw(random, 1500, dimension);
    all.values[dimension + 1] = kNaN;
    all.values[std::size_t{4} * dimension] = std::numeric_limits<double>::infinity();
    Rows kept{dimension, {}};
    std::vector<std::uint8_t> mask;
    for (int i = 0; i < all.count(); ++i) {
      mask.push_back(i % 3);
      if (i % 3 != 0 && i != 1 && i != 4) {
        kept.values.insert(kept.values.end(), all[i], all[i] + dimension);
      }
    }
    const Distribution masked = EstimateDistribution(all.view(), ViewOfRows(mask.data(), all.count(), 1), context);
    EXPECT_EQ(masked.count, kept.count());
    const Values distances = Distances(all.view(), masked);
    const Plain plain(kept);
    EXPECT_NEAR(distances[0], plain.Length(plain.FromMean(all[0])), 1e-9);
    EXPECT_TRUE(std::isnan(distances[1]) && std::isnan(distances[4]));
  }
}

TEST_P(Mahalanobis, CroppedIntegerPixelsAndDeviceRowsGiveTheSameDistances) {
  for (const int dimension : {3, 10}) {
    Geometry grid;
    grid.size = {9, 7, 5};
    std::vector<std::int16_t> pixels(grid.Voxels() * dimension);
    std::generate(pixels.begin(), pixels.end(), [&] { return random.Uniform(-900, 900); });
    const ImageView whole{{pixels.data(), PixelType::Int16, DenseStrides(grid.size, dimension), dimension}, grid};
    const ImageView crop = Crop(whole, {1, 2, 1}, {6, 4, 3});
    Values rows;
    for (std::int64_t i = 0; i < crop.geometry.Voxels(); ++i) {
      const auto* first = static_cast<const std::int16_t*>(crop.pixels.data) +
                          Offset(IndexAt(i, crop.geometry.size), crop.pixels.strides);
      rows.insert(rows.end(), first, first + dimension);
    }
    const Executor executor(context);
    const Buffer<double> resident(executor, rows);
    executor.Wait();
    const ImageView table = ViewOfRows(resident.data(), crop.geometry.Voxels(), dimension,
                                       GetParam() == Backend::Cuda ? Location::Device : Location::Host);
    EXPECT_EQ(Distances(crop, EstimateDistribution(crop, {}, context)),
              Distances(table, EstimateDistribution(table, {}, context)));
  }
}

TEST_P(Mahalanobis, ThreadsChangeNoBitAndAMemoryCapOnlyTheLast) {
  for (const auto& [count, dimension] : {std::pair(700000, 3), std::pair(110000, 20)}) {
    const Rows rows = Draw(random, count, dimension);
    context.threads = 1;
    const Values expected = Distances(rows.view(), Estimate(rows));
    // The squares of a sample's own distances have a known sum.
    EXPECT_NEAR(std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0) / (count - 1), dimension,
                1e-9);
    context.threads = 5;
    EXPECT_EQ(Distances(rows.view(), Estimate(rows)), expected);
    SetDeviceMemoryLimit(12 << 20);
    Values tiled;
    EXPECT_NO_THROW(tiled = Distances(rows.view(), Estimate(rows)));
    SetDeviceMemoryLimit(0);
    EXPECT_THAT(tiled, testing::Pointwise(testing::DoubleNear(1e-10), expected));
  }
}

TEST_P(Mahalanobis, ASingularCovarianceIsNamedOrRegularized) {
  for (const int dimension : {3, 12}) {
    Rows flat = Draw(random, 200, dimension, 1000);
    Rows constant = flat;
    for (std::int64_t i = 0; i < flat.count(); ++i) {
      flat.values[i * dimension + 2] = 0.3 * flat[i][0] - 1.7 * flat[i][1];
      constant.values[i * dimension + 1] = 0.1;
    }
    const Rows few = Draw(random, dimension, dimension);
    EXPECT_THAT([&] { Distances(flat.view(), Estimate(flat)); }, RefusesWith("dimension 3 follows from those before"));
    EXPECT_THAT([&] { Distances(flat.view(), Estimate(constant)); }, RefusesWith("dimension 2 is constant"));
    EXPECT_THAT([&] { Distances(flat.view(), Estimate(few)); }, RefusesWith("samples are too few"));
    EXPECT_THAT(Distances(flat.view(), Regularized(Estimate(flat), 1e-6)), testing::Each(testing::Lt(10)));
  }
  const Rows same{2, {1, 2, 1, 2, 1, 2, 1, 2}};
  EXPECT_THAT([&] { Distances(same.view(), Estimate(same)); }, RefusesWith("dimension 1 is constant"));
}

TEST_P(Mahalanobis, BadInputIsRefusedByName) {
  const Rows rows = Draw(random, 5, 2);
  const auto under = [&](const Distribution& given) { return [=] { Distances(rows.view(), given); }; };
  EXPECT_THAT(under({{0, 0}, {1, 2, 2, 1}}), RefusesWith("not positive definite at row 2"));
  EXPECT_THAT(under({{0, 0}, {1, 0.5, 0, 1}}), RefusesWith("symmetric at row 2, column 1"));
  EXPECT_THAT(under({{0, kNaN}, {1, 0, 0, 1}}), RefusesWith("The mean is NaN"));
  EXPECT_THAT(under({{0}, {1}}), RefusesWith("has 2 dimensions"));
  EXPECT_THAT([&] { Estimate({2, {}}); }, RefusesWith("is empty"));
  EXPECT_THAT([&] { Estimate({2, {1, 2, kNaN, 3}}); }, RefusesWith("has 1 finite sample"));
  EXPECT_THAT([&] { Estimate({5000, Values(5000)}); }, RefusesWith("give from 1 to 4096"));
  EXPECT_THAT([&] { MahalanobisNeighbours(rows.view(), rows.view(), Estimate(rows), 6, context); },
              RefusesWith("give from 1 to 5"));
  context.cancelled = [] { return true; };
  EXPECT_THROW(Estimate(rows), Cancelled);
}

ON_BOTH_BACKENDS(Mahalanobis);

}  // namespace
}  // namespace cudafilters::mahalanobis_test
