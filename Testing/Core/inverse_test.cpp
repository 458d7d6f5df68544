#include "core/deformable/inverse.h"

#include "Testing/Support/backend_test.h"
#include "Testing/Support/warps.h"
#include "core/resampling/transform_points.h"

namespace cudafilters::inverse_test {
namespace {

class Chains : public BackendTest {
 protected:
  /// Points all over a grid, up to its outermost voxel centres.
  std::vector<Vec3> PointsIn(const Geometry& grid, double inset = 0) {
    std::vector<Vec3> points(2000);
    for (Vec3& point : points) {
      for (int axis = 0; axis < grid.dimension; ++axis) {
        point[axis] = random.Uniform(inset, static_cast<double>(grid.size[axis] - 1) - inset);
      }
      point = grid.IndexToPhysical()(point);
    }
    return points;
  }

  Distances RoundTrip(const TransformChain& chain, const std::vector<Vec3>& points) const {
    return {TransformPoints(chain.Then(Invert(chain, context)), points, context), points};
  }

  Geometry RandomGrid(int dimension) { return random.Grid({44, 40, dimension == 2 ? 1 : 36}, 1, dimension); }

  Random random{61};
};

TEST_P(Chains, MovePointsByEachStepInTurn) {
  for (const int dimension : {2, 3}) {
    const Geometry grid = RandomGrid(dimension);
    const Waves waves(random, 60, 3, dimension);
    const Affine pose = random.Pose(40, 20, {}, dimension);
    const std::vector<Vec3> points = PointsIn(grid);
    std::vector<Vec3> expected;
    std::transform(points.begin(), points.end(), std::back_inserter(expected), [&](auto p) { return pose(waves(p)); });
    EXPECT_LT(Distances(TransformPoints(waves.Sampled(grid).Then(pose), points, context), expected).largest, 0.02);
  }
}

TEST_P(Chains, TheInverseOfAFieldBringsBackPointsThatLeftItsGrid) {
  for (const int dimension : {2, 3}) {
    const Geometry grid = RandomGrid(dimension);
    const Affine pose = random.Pose(40, 20, {}, dimension);
    const TransformChain chain = Waves(random, 50, 5, dimension).Sampled(grid).Then(pose);
    EXPECT_LT(RoundTrip(chain, PointsIn(grid)).mean, 0.02);
    EXPECT_LT(RoundTrip(chain, PointsIn(grid, 2)).largest, 0.05);
  }
}

TEST_P(Chains, AFieldWithAPoseComposedIntoItIsInverted) {
  const Executor executor(context);
  for (const int dimension : {2, 3}) {
    for (const auto& [degrees, shift] : {std::pair(5.0, 25.0), {45.0, 0.0}, {150.0, 200.0}}) {
      const Geometry grid = RandomGrid(dimension);
      const Affine pose{Rotation({{0, 0, 1}}, degrees * kPi / 180), {{shift, 0, 0}}};
      const TransformChain chain = Waves(random, 60, 2, dimension).Sampled(grid).Then(pose);
      const TransformChain composed = ToChain(executor, SampleField(executor, chain, grid));
      EXPECT_LT(RoundTrip(composed, PointsIn(grid, 2)).largest, 0.05) << degrees;
    }
  }
}

TEST_P(Chains, TheInverseOfAStrongSqueezeDoesNotFold) {
  const Geometry grid = CentredGrid({60, 8, 8}, {{1, 1, 1}});
  std::vector<Vec3> vectors(grid.Voxels());
  for (std::size_t at = 0; at < vectors.size(); ++at) {
    vectors[at][0] = -0.95 * std::clamp(static_cast<double>(at % 60) - 30, -10.0, 10.0);
  }
  const Pixels pixels{vectors.data(), PixelType::Float64, DenseStrides(grid.size, 3), 3};
  std::vector<Vec3> line(60);
  for (std::size_t at = 0; at < line.size(); ++at) {
    line[at][0] = static_cast<double>(at) / 2 - 15;
  }
  const std::vector<Vec3> back =
      TransformPoints(Invert(TransformChain::Displacement({pixels, grid}), context), line, context);
  EXPECT_TRUE(std::is_sorted(back.begin(), back.end(), [](const Vec3& a, const Vec3& b) { return a[0] < b[0]; }));
}

TEST_P(Chains, BothKindsOfBSplineAreInverted) {
  const Geometry grid = random.Grid({9, 8, 10}, 12);
  const TransformChain owner = Waves(random, 80, 5).Sampled(grid);
  const ImageView& coefficients = owner.steps().front().field;
  EXPECT_LT(RoundTrip(TransformChain::BSpline(coefficients), PointsIn(grid, 1.3)).largest, 0.05);
  const TransformChain legacy = TransformChain::LegacyBSpline(coefficients, random.Pose(20, 30));
  EXPECT_LT(RoundTrip(legacy, PointsIn(grid, 1.3)).largest, 0.05);
}

TEST_P(Chains, AFieldThatFoldsHasNoInverse) {
  const TransformChain chain = Waves(random, 12, 6).Sampled(RandomGrid(3));
  EXPECT_THAT([&] { Invert(chain, context, "The warp"); }, RefusesWith("The warp folds space"));
  const Affine flat{Diagonal({{1, 0, 1}}), {}};
  EXPECT_THAT([&] { Invert(flat, context); }, RefusesWith("singular"));
}

TEST_P(Chains, TheJacobianMapIsTheAnalyticDeterminant) {
  for (const int dimension : {2, 3}) {
    const Geometry grid = RandomGrid(dimension);
    const Waves waves(random, 60, 4, dimension);
    std::vector<float> map(grid.Voxels());
    MapJacobian(waves.Sampled(grid).Then(Affine{Diagonal({{2, 1.5, 1}}), {}}), MutableViewOf(map.data(), grid),
                context);
    for (std::int64_t x = 1; x < 35; ++x) {
      const Index3 voxel{x, 38 - x, dimension == 2 ? 0 : x};
      EXPECT_NEAR(map[Offset(voxel, DenseStrides(grid.size))] / 3,
                  waves.Expansion(grid.IndexToPhysical()(ToVec3(voxel))), 0.005);
    }
  }
}

ON_BOTH_BACKENDS(Chains);

}  // namespace
}  // namespace cudafilters::inverse_test
