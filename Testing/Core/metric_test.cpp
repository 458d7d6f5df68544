#include <numeric>

#include "Testing/Core/plain_metric.h"
#include "Testing/Support/backend_test.h"
#include "core/pose/pose_space.h"

namespace cudafilters::metric_test {
namespace {

using Metrics = BackendTest;
ON_BOTH_BACKENDS(Metrics);

constexpr std::array kMetrics{Metric::MutualInformation, Metric::NormalizedMutualInformation, Metric::Correlation,
                              Metric::MeanSquares};

double Ripples(const Vec3& p) {
  return std::sin(p[0] / 3 + p[2] / 5) + std::cos(p[1] / 4) * std::sin(1 + p[2] / 3);
}

// The fixed image lies well inside the moving one, so that a small change of transform keeps every point valid.
struct Case {
  explicit Case(unsigned seed) : dimension(seed % 3 == 0 ? 2 : 3), bins(std::array{32, 7, 50, 100}[seed % 4]) {
    Random random(seed);
    const bool flat = dimension == 2;
    fixed = Generate(random.Grid(flat ? Index3{53, 41, 1} : Index3{19, 17, 13}, 1, dimension),
                     [&](auto, const Vec3& p) { return 50 * Ripples(p) + random.Uniform(0, 5); });
    moving = Generate(random.Grid(flat ? Index3{101, 97, 1} : Index3{47, 43, 45}, 1.3, dimension),
                      [&](auto, const Vec3& p) { return 20 * std::exp(Ripples(p)) + random.Uniform(0, 2); });
    transform = random.Pose(6, 1, {}, dimension) * Affine{Diagonal({{1.04, 0.97, 1}}), {}};
  }

  // Central differences by each entry of the transform.
  template <class Cost>
  Motion Differences(double step, const Cost& cost) const {
    Motion slopes{};
    for (int entry = 0; entry < 4 * dimension; ++entry) {
      const double delta = entry % 4 == 3 ? step : step / 10;
      Motion up = EntriesOf(transform);
      Motion down = up;
      up[entry] += delta;
      down[entry] -= delta;
      slopes[entry] = (cost(AffineOf(up)) - cost(AffineOf(down))) / (2 * delta);
    }
    return slopes;
  }

  int dimension;
  int bins;
  TestImage fixed;
  TestImage moving;
  Affine transform;
};

TEST_P(Metrics, ValueAndGradientMatchAPlainImplementation) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Case c(seed);
    for (const Metric metric : kMetrics) {
      SCOPED_TRACE(Concat("seed ", seed, ", ", metric));
      const auto plain = [&](const Affine& map) { return PlainCost(c.fixed, c.moving, map, metric, c.bins); };
      const MetricValue value =
          EvaluateMetric({c.fixed.view(), c.moving.view()}, c.transform, {metric, c.bins}, context);
      EXPECT_EQ(value.backend, GetParam());
      EXPECT_EQ(value.validPoints, c.fixed.geometry.Voxels());
      EXPECT_NEAR(value.cost, plain(c.transform), 1e-5 * std::abs(value.cost));
      const Motion expected = c.Differences(1e-6, plain);
      EXPECT_THAT(EntriesOf(value.gradient),
                  testing::Pointwise(testing::DoubleNear(1e-3 * std::sqrt(Dot(expected, expected))), expected));
    }
  }
}

TEST_P(Metrics, LocalValueAndGradientMatchAPlainImplementation) {
  for (const unsigned seed : {0, 1}) {
    const Case c(seed);
    for (const Metric metric : {Metric::LocalCorrelation, Metric::GradientFields}) {
      SCOPED_TRACE(Concat("seed ", seed, ", ", metric));
      const auto plain = [&](const Affine& map) { return PlainCost(c.fixed, c.moving, map, metric, c.bins); };
      const MetricValue value = EvaluateMetric({c.fixed.view(), c.moving.view()}, c.transform, {metric}, context);
      EXPECT_NEAR(value.cost, plain(c.transform), 1e-4 * std::abs(value.cost));
      const Motion expected = c.Differences(1e-6, plain);
      EXPECT_THAT(EntriesOf(value.gradient),
                  testing::Pointwise(testing::DoubleNear(1e-2 * std::sqrt(Dot(expected, expected))), expected));
    }
  }
}

// The step has to be long enough for a float cost to resolve, and so crosses some of the interpolant's kinks.
TEST_P(Metrics, GradientMatchesFiniteDifferencesOfItsOwnValue) {
  for (const unsigned seed : {0, 4}) {
    const Case c(seed);
    for (const Metric metric : kMetrics) {
      SCOPED_TRACE(Concat("seed ", seed, ", ", metric));
      const auto evaluate = [&](const Affine& map) {
        return EvaluateMetric({c.fixed.view(), c.moving.view()}, map, {metric, c.bins}, context);
      };
      const Motion expected = c.Differences(4e-3, [&](const Affine& map) { return evaluate(map).cost; });
      EXPECT_THAT(EntriesOf(evaluate(c.transform).gradient),
                  testing::Pointwise(testing::DoubleNear(1e-2 * std::sqrt(Dot(expected, expected))), expected));
    }
  }
}

// Millions of samples in one window would overflow a 32-bit counter that is not emptied in time.
TEST_P(Metrics, ParzenHistogramOfANearlyBlackImageLosesNothing) {
  const TestImage image = Generate(CentredGrid({257, 256, 129}, {{1, 1, 1}}), [](const Index3& i, auto) {
    return i == Index3{5, 6, 7};
  });
  const double black = static_cast<double>(image.geometry.Voxels()) - 1;
  for (const int bins : {8, 32, 100}) {
    const std::vector<double> histogram =
        EvaluateMetric({image.view(), image.view()}, {}, {Metric::Auto, bins}, context).jointHistogram;
    EXPECT_EQ(std::accumulate(histogram.begin(), histogram.end(), 0.0), black + 1);
    EXPECT_NEAR(histogram[2 * bins + 1] / black, 1.0 / 6, 1e-6);
    EXPECT_NEAR(histogram[2 * bins + 2] / black, 4.0 / 6, 1e-6);
    EXPECT_NEAR(histogram[(bins - 3) * bins + bins - 2], 4.0 / 6, 1e-6);
  }
}

TEST_P(Metrics, LeavesOutMaskedAndNonFiniteVoxelsAndPointsOutside) {
  const Geometry grid = CentredGrid({10, 10, 1}, {{1, 1, 1}}, 2);
  const TestImage moving = Generate(grid, [](const Index3& i, auto) { return i[0]; });
  TestImage fixed = moving;
  fixed.voxels[0] = kNaN;
  fixed.voxels[1] = std::numeric_limits<float>::infinity();
  const TestImage upperHalf = Generate(grid.Resized({1, 2, 1}), [](const Index3& i, auto) { return i[1] == 0; });
  const MetricValue value = EvaluateMetric({fixed.view(), moving.view(), upperHalf.view()}, {{}, {{3, 0, 0}}},
                                           {Metric::MeanSquares}, context);
  EXPECT_EQ(value.validPoints, 7 * 5 - 2);
  EXPECT_NEAR(value.cost, 9, 1e-5);
}

TEST_P(Metrics, RefusesNoOverlapAndTooFewBins) {
  const Case c(1);
  const ImagePair pair{c.fixed.view(), c.moving.view()};
  EXPECT_THAT([&] { EvaluateMetric(pair, {{}, {{1e4, 0, 0}}}, {}, context); }, RefusesWith("do not overlap"));
  EXPECT_THAT([&] { EvaluateMetric(pair, {}, {Metric::Auto, 4}, context); }, RefusesWith("bins"));
}

}  // namespace
}  // namespace cudafilters::metric_test
