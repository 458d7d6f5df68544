#include <numeric>

#include "Testing/Core/plain_alignment.h"
#include "Testing/Support/backend_test.h"
#include "core/points/annealer.h"
#include "core/points/nearest_points.h"

namespace cudafilters::correspondences_test {
namespace {

using matching::Cloud;
using matching::Correspondences;
using matching::Level;
using matching::PointInput;
using matching::Rule;
using matching::Widened;

class PointPasses : public BackendTest {
 protected:
  std::vector<Mat3> RandomCovariances(std::size_t count, int dimension) {
    std::vector<Mat3> covariances(count);
    for (Mat3& covariance : covariances) {
      const Mat3 turn = random.Pose(random.Uniform(0, 180), 0, {}, dimension).linear;
      covariance = turn * Diagonal({{random.Uniform(1, 25), random.Uniform(0.1, 1), 0.5}}) * Transposed(turn);
    }
    return covariances;
  }

  // In units of 50, so with a radius near 1.
  Cloud CloudOf(const Executor& executor, const Points& points, int dimension = 3, bool withCovariances = false) {
    PointSetView view = ViewOf(points, dimension);
    view.covariances = RandomCovariances(withCovariances ? points.size() : 0, dimension);
    return {executor, PointInput(executor, view, "A set"), {}, 50, {withCovariances}};
  }

  template <class Value>
  static auto Wide(const std::vector<Value>& values) {
    std::vector<decltype(Widened(values[0]))> wide(values.size());
    std::transform(values.begin(), values.end(), wide.begin(), [](const Value& value) { return Widened(value); });
    return wide;
  }

  static PlainAlignment PlainOf(const Cloud& probe, const Cloud& target, int dimension, TransformModel model,
                                const Rule& rule) {
    return {Wide(probe.Whole().points()),
            Wide(target.Whole().points()),
            Wide(probe.covariances()),
            Wide(target.covariances()),
            dimension,
            model,
            rule.method,
            rule.twoWay};
  }

  static double PlainMass(const Vec3& p, const Points& points, double scale) {
    return std::accumulate(points.begin(), points.end(), 0.0, [&](double sum, const Vec3& q) {
      return sum + std::exp(-Dot(p - q, p - q) / (2 * scale * scale));
    });
  }

  Random random{5};
};
ON_BOTH_BACKENDS(PointPasses);

TEST_P(PointPasses, IterationsMatchAPlainDenseImplementation) {
  const Executor executor(context);
  for (int variant = 0; variant < 36; ++variant) {
    const int dimension = 2 + variant % 2;
    const Rule rule{variant / 2 % 3 == 2 ? AlignmentMethod::Softassign : AlignmentMethod::EmIcp, variant / 6 % 2 == 1,
                    variant / 2 % 3 == 1};
    const auto model = static_cast<TransformModel>(1 + variant / 12);
    const Cloud probe = CloudOf(executor, Pebble(random, 131, dimension), dimension, rule.mahalanobis);
    const Cloud target =
        CloudOf(executor, Pebble(random, variant % 4 < 2 ? 173 : 97, dimension), dimension, rule.mahalanobis);
    PlainAlignment plain = PlainOf(probe, target, dimension, model, rule);
    plain.pose = random.Pose(15, 0.1, {}, dimension);
    // The pose that is checked is the second of two, which must not disturb each other.
    std::vector<Affine> poses{random.Pose(90, 0.3, {}, dimension), plain.pose};
    Correspondences shared(executor, probe.Whole(), target.Whole(), 2, rule);
    for (const double scale : {0.4, 0.25, 0.15, 0.1, 0.07}) {
      const matching::Temperature temperature{scale, probe.Whole().Density(scale), target.Whole().Density(scale)};
      shared.Place(poses);
      shared.Share(temperature);
      poses[1] = matching::BestStep(shared.Sum(dimension)[1], model, dimension) * poses[1];
      plain.Iterate(scale, temperature.probeDensity, temperature.targetDensity);
      ASSERT_LT(MeanDistance(plain.probe, poses[1], plain.pose), 1e-4) << "variant " << variant << " at " << scale;
    }
  }
}

TEST_P(PointPasses, ALargeSetAtAWideScaleMatchesThemToo) {
  const Executor executor(context);
  const Cloud probe = CloudOf(executor, Pebble(random, 70));
  const Cloud target = CloudOf(executor, Pebble(random, 8203));
  for (const AlignmentMethod method : {AlignmentMethod::EmIcp, AlignmentMethod::Softassign}) {
    const matching::Temperature wide{0.5, probe.Whole().Density(0.5), target.Whole().Density(0.5)};
    ASSERT_GT(wide.targetDensity, 8203 / 16);  // Which makes the pass dense.
    PlainAlignment plain = PlainOf(probe, target, 3, TransformModel::Affine, {method});
    plain.Iterate(wide.scale, wide.probeDensity, wide.targetDensity);
    Correspondences shared(executor, probe.Whole(), target.Whole(), 1, {method});
    shared.Place({Affine{}});
    shared.Share(wide);
    EXPECT_GT(MeanDistance(plain.probe, plain.pose, {}), 0.05);
    EXPECT_LT(MeanDistance(plain.probe, matching::BestStep(shared.Sum(3)[0], TransformModel::Affine, 3), plain.pose),
              1e-4);

    // The pose does not depend on the spread, which sets the next scale.
    const Vec3 p = plain.probe[69];
    const double squares = std::accumulate(
        plain.target.begin(), plain.target.end(), 0.0,
        [&](double sum, const Vec3& q) { return sum + Dot(p - q, p - q) * PlainMass(p, {q}, wide.scale); });
    if (const matching::Match match = shared.matches().ToVector()[69]; method == AlignmentMethod::EmIcp) {
      EXPECT_NEAR(std::pow(wide.scale, 4) * match.spread / match.mass, squares / PlainMass(p, plain.target, wide.scale),
                  1e-5);
    }
  }
}

TEST_P(PointPasses, MomentumEndsWherePlainIterationsDo) {
  const Executor executor(context);
  const Cloud probe = CloudOf(executor, Pebble(random, 80));
  const Cloud target = CloudOf(executor, Pebble(random, 120));
  for (const AlignmentMethod method : {AlignmentMethod::EmIcp, AlignmentMethod::Softassign}) {
    int iterations = 0;
    const matching::Problem problem{executor, probe, target, 3, TransformModel::Rigid, {method}, 0, 0, iterations};
    PlainAlignment plain = PlainOf(probe, target, 3, TransformModel::Rigid, {method});
    matching::Annealer annealer(problem, TransformModel::Rigid, {method}, {Affine{}});
    for (int iteration = 0; iteration < 200; ++iteration) {
      plain.Iterate(0.15, probe.Whole().Density(0.15), target.Whole().Density(0.15));
      if (iteration < 70) {
        annealer.Iterate(0.15, probe.Whole(), target.Whole());
      }
    }
    EXPECT_GT(MeanDistance(plain.probe, plain.pose, {}), 0.02);
    EXPECT_LT(MeanDistance(plain.probe, plain.pose, annealer.poses()[0]), 1e-3) << method;
  }
}

TEST_P(PointPasses, NearPairsLoseNoMoreThanTheStatedError) {
  const Executor executor(context);
  const Cloud probe = CloudOf(executor, Pebble(random, 300));
  const Cloud target = CloudOf(executor, Pebble(random, 20001));
  const Points targetPoints = Wide(target.Whole().points());
  for (const double scale : {1e-5, 0.01, 0.05}) {
    const double density = target.Whole().Density(scale);
    Correspondences shared(executor, probe.Whole(), target.Whole(), 1);
    shared.Place({Affine{}});
    shared.Share({scale, 1, density});
    const std::vector<matching::Match> matches = shared.matches().ToVector();
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const double mass = PlainMass(Widened(probe.Whole().points()[i]), targetPoints, scale);
      ASSERT_NEAR(matches[i].mass, mass / (mass + std::exp(-4.5) * density), 0.01) << "at " << scale;
      ASSERT_TRUE(std::isfinite(Norm(Widened(matches[i].pull))));
    }
    // A Gaussian on a surface gathers 2πσ² times the points to a unit of area, and the pebble's is about 13.
    EXPECT_NEAR(density, 1 + 2 * kPi * scale * scale * 20001 / 13, 0.25 * density);
  }
}

TEST_P(PointPasses, SoftassignLimitsWhatOnePointReceives) {
  const Executor executor(context);
  Points crowd{{{-50, 0, 0}}, {{50, 0, 0}}};
  const Cloud target = CloudOf(executor, {crowd[0], crowd[1], {}});
  std::generate_n(std::back_inserter(crowd), 10, [&] { return 0.1 * random.Direction(); });
  const Cloud probe = CloudOf(executor, crowd);
  const auto totalMass = [&](AlignmentMethod method) {
    Correspondences shared(executor, probe.Whole(), target.Whole(), 1, {method});
    shared.Place({Affine{}});
    for (int iteration = 0; iteration < 20; ++iteration) {
      shared.Share({0.05});
    }
    return shared.Sum(3)[0].values[matching::Moments::kTrace] * 0.05 * 0.05 / 3;
  };
  EXPECT_NEAR(totalMass(AlignmentMethod::EmIcp), 12, 0.2);
  EXPECT_NEAR(totalMass(AlignmentMethod::Softassign), 3, 0.25);
}

TEST_P(PointPasses, EstimatedCovariancesAreThoseOfTheNearestNeighbours) {
  const Executor executor(context);
  const Cloud cloud(executor, PointInput(executor, ViewOf(Pebble(random, 601)), "A set"), {}, 50, {true, 10});
  const Points points = Wide(cloud.Whole().points());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Points near = Least(points, 10, [&](const Vec3& p) { return Norm(p - points[i]); });
    Mat3 difference = Widened(cloud.covariances()[i]) - 0.003 * cloud.variance() * Mat3{};
    for (const Vec3& p : near) {
      difference = difference - (1 / 9.0) * Outer(p - MeanOf(near), p - MeanOf(near));
    }
    ASSERT_LT(Norm(difference[0]) + Norm(difference[1]) + Norm(difference[2]), 1e-4 * cloud.variance());
  }
}

TEST_P(PointPasses, NearestPointsMatchBruteForceFarFromTheOrigin) {
  for (const auto& [dimension, count] : {std::pair{3, 1}, {3, 8}, {2, 9}, {3, 64}, {2, 65}, {3, 513}, {3, 4100}}) {
    const Affine far{{}, {{1e6, -1e6, 0}}};
    const Points points = Mapped(Pebble(random, count, dimension), far);
    const Points queries = Mapped(Pebble(random, 50, dimension), far * random.Pose(40, 20, {}, dimension));
    PointSetView view = ViewOf(points, dimension);
    view.covariances = RandomCovariances(count, dimension);
    const std::vector<NearestPoint> found =
        NearestPoints(view, 16, "A set", context).Find(ViewOf(queries, dimension), "");
    for (std::size_t i = 0; i < queries.size(); ++i) {
      double least = 1e300;
      for (int j = 0; j < count; ++j) {
        least = std::min(least, Dot(points[j] - queries[i], Inverse(view.covariances[j]) * (points[j] - queries[i])));
      }
      ASSERT_NEAR(found[i].squaredDistance, least, 1e-6 * least) << count << " points";
    }
  }
}

}  // namespace
}  // namespace cudafilters::correspondences_test
