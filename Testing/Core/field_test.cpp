#include "core/resampling/field.h"

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"

namespace cudafilters::field_test {
namespace {

class StoredField : public BackendTest {
 protected:
  /// What `RoundToChain` makes of the displacements `shift(index)`. Both are in voxels.
  template <class Shift>
  std::vector<Vec3> Stored(const Geometry& grid, const Shift& shift, const Geometry& image) {
    std::vector<double> vectors;
    for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
      const Vec3 vector = grid.IndexToPhysical().linear * shift(ToVec3(IndexAt(at, grid.size)));
      for (int axis = 0; axis < grid.dimension; ++axis) {
        vectors.push_back(vector[axis]);
      }
    }
    const Pixels pixels{vectors.data(), PixelType::Float64, DenseStrides(grid.size, grid.dimension), grid.dimension};
    const Executor executor(context);
    Field field = SampleField(executor, TransformChain::Displacement({pixels, grid}), grid);
    const TransformChain chain = OnHost(executor, RoundToChain(executor, field, image));
    const auto* values = static_cast<const float*>(chain.steps().front().field.pixels.data);
    std::vector<Vec3> stored(grid.Voxels());
    for (Vec3& vector : stored) {
      for (int axis = 0; axis < grid.dimension; ++axis) {
        vector[axis] = *values++;
      }
      vector = grid.PhysicalToIndex().linear * vector;
    }
    return stored;
  }

  Random random{67};
};

TEST_P(StoredField, IsRoundedByAtMostAHundredthOfAVoxel) {
  for (const int dimension : {2, 3}) {
    const auto wave = [&](const Vec3& p) {
      return Vec3{{std::sin(p[1] / 5 + p[2] / 7), std::cos(p[0] / 6), dimension == 3 ? std::sin(p[0] / 4) : 0}};
    };
    for (const double spacing : {0.03, 0.7, 1.0, 5.0}) {
      const Geometry grid = random.Grid({30, 28, dimension == 2 ? 1 : 26}, spacing, dimension);
      const std::vector<Vec3> stored = Stored(grid, wave, CentredGrid({2, 2, 2}, {{99, 99, 99}}));
      const std::vector<Vec3> finer =
          Stored(grid, wave, CentredGrid({2, 2, 2}, {{spacing / 8, spacing / 8, spacing / 8}}));
      double largest = 0;
      for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
        const Vec3 exact = wave(ToVec3(IndexAt(at, grid.size)));
        largest = std::max(largest, Norm(stored[at] - exact));
        ASSERT_LE(Norm(grid.IndexToPhysical().linear * (finer[at] - exact)), 0.01 * spacing / 8);
      }
      EXPECT_LE(largest, 0.01);
      EXPECT_GT(largest, 0.003);
    }
  }
}

// Along x, cells keep 0.0025 of their length, which is less than the step of the rounding. Their Jacobian is 0.0225.
TEST_P(StoredField, NearlyFlatCellsDoNotFold) {
  const Geometry grid = CentredGrid({40, 4, 4}, {{1, 1, 1}});
  const std::vector<Vec3> stored = Stored(
      grid,
      [](const Vec3& p) {
        return Vec3{{-0.9975 * p[0], 2 * p[1], 2 * p[2]}};
      },
      grid);
  for (std::int64_t at = 1; at < grid.Voxels(); ++at) {
    ASSERT_TRUE(at % 40 == 0 || 1 + stored[at][0] - stored[at - 1][0] > 0.002) << at;
  }
}

ON_BOTH_BACKENDS(StoredField);

}  // namespace
}  // namespace cudafilters::field_test
