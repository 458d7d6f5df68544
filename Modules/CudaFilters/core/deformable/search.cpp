#include "core/deformable/search.h"

#include "core/base/launch.h"
#include "core/deformable/search_kernels.h"
#include "core/deformable/smoothing.h"
#include "core/resampling/volumes.h"
#include "core/similarity/self_similarity.h"

namespace cudafilters {
namespace {

struct WeightedCost {
  std::unique_ptr<DisplacementCost> cost;
  double weight;
};

// Blocks are cubes in physical units, as nearly as thick slices allow.
Geometry BlocksOf(const Geometry& grid, double cell, const SearchConstants& constants) {
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] =
        std::clamp<std::int64_t>(std::llround(SidesOf(grid)[axis] / (constants.block * cell)), 1, grid.size[axis]);
  }
  return grid.Resized(counts);
}

// The best displacement of each block, in blocks.
Field Solve(const Executor& executor, const std::vector<WeightedCost>& measures, bool backwards, const Geometry& grid,
            double cell, const SearchConstants& constants) {
  executor.ThrowIfCancelled();
  const Geometry blocks = BlocksOf(grid, cell, constants);
  const std::int64_t count = blocks.Voxels();
  Buffer<float> costs(executor, count * Displacements::kCount);
  Buffer<float> totals(executor, costs.size());
  // A step along an axis of one voxel would leave the image, so it is too long to be taken.
  constexpr double kNever = 1000;
  Vec3 steps;
  for (int axis = 0; axis < 3; ++axis) {
    steps[axis] = grid.size[axis] > 1 ? grid.spacing[axis] / cell : kNever;
  }
  ForEachVoxel(executor, {Displacements::kCount, count, 1},
               ChargeLength{ToFloat3(constants.inertia * (Diagonal(steps) * steps)), costs.data()});
  for (const WeightedCost& measure : measures) {
    measure.cost->AddTo(costs.data(), static_cast<float>(measure.weight), blocks.size, backwards);
  }
  Vec3 blocksPerVoxel;
  for (int axis = 2; axis >= 0; --axis) {
    blocksPerVoxel[axis] = grid.size[axis] > 1 ? grid.spacing[axis] / blocks.spacing[axis] : 0;
    if (blocks.size[axis] > 1) {
      const double penalty = constants.penalty * constants.block * cell / blocks.spacing[axis];
      ForEachTeam(executor, count / blocks.size[axis],
                  SolveLine{ToInt3(blocks.size), axis, ToFloat3(penalty * steps), costs.data(), totals.data()});
      std::swap(costs, totals);
    }
  }
  Field field(executor, blocks);
  ForEachTeam(executor, count,
              ChooseDisplacement{costs.data(), static_cast<float>(constants.softness), ToFloat3(blocksPerVoxel),
                                 field.mutableView()});
  return field;
}

// What the two directions agree on.
Field BestStep(const Executor& executor, const std::vector<WeightedCost>& measures, const Geometry& grid, double cell,
               const SearchConstants& constants) {
  constexpr int kMeetings = 4;
  Field forward = Solve(executor, measures, false, grid, cell, constants);
  Field backward = Solve(executor, measures, true, grid, cell, constants);
  const Geometry blocks = forward.grid;
  Field met(executor, blocks);
  Field metBackward(executor, blocks);
  for (int round = 0; round < kMeetings; ++round) {
    ForEachVoxel(executor, blocks.size, MeetHalfway{forward.view(), backward.view(), met.mutableView()});
    ForEachVoxel(executor, blocks.size, MeetHalfway{backward.view(), forward.view(), metBackward.mutableView()});
    std::swap(forward, met);
    std::swap(backward, metBackward);
  }
  return Smoothed(executor, forward, constants.variance * AxisRatios(blocks));
}

}  // namespace

// Beside a hole a coarse voxel is a mean over less than in the other image, so the fixed image's holes grow by a voxel,
// as warping has made the moving one's grow.
void ShareHoles(const Executor& executor, Volume& fixed, Volume& warped) {
  const Geometry& grid = fixed.geometry;
  const Field still = ZeroField(executor, grid);
  for (const double way : {-0.25, 0.25}) {
    const Vec3 step{{grid.size[0] > 1 ? way : 0, grid.size[1] > 1 ? way : 0, grid.size[2] > 1 ? way : 0}};
    CopyHoles(executor, Warped(executor, fixed, {{}, grid.IndexToPhysical().linear * step}, still), warped);
  }
  CopyHoles(executor, warped, fixed);
}

double Search::Cell(const Scales& scales, int level) const {
  return std::max(scales.CellAt(constants_.across * std::pow(constants_.ratio, level)), scales.cells.back());
}

// The images, their descriptors and three fields; and twice the costs of the blocks.
double Search::Bytes(const Scales& scales) const {
  const double cell = FinestCell(scales);
  const Geometry grid = LevelGeometry(scales.region, cell);
  return static_cast<double>(122 * grid.Voxels() +
                             2 * sizeof(float) * BlocksOf(grid, cell, constants_).Voxels() * Displacements::kCount);
}

Estimate Search::Run(Problem& problem, Estimate estimate, bool sharesHoles) const {
  const Executor& executor = problem.executor;
  for (int level = 0; level < Levels(); ++level) {
    const double cell = Cell(problem.scales, level);
    Field field;
    std::vector<WeightedCost> costs;
    for (const ChannelPyramid& channel : problem.channels) {
      auto [fixed, moving] = channel.At(executor, problem.scales, cell);
      field = estimate.FieldOn(executor, fixed.geometry);
      Volume warped = Warped(executor, moving, estimate.linear, field);
      if (sharesHoles) {
        ShareHoles(executor, fixed, warped);
      }
      if (level >= 2 && costs.empty() && constants_.leastAgreement > 0 &&
          StructuralAgreement(executor, {fixed, warped}) < constants_.leastAgreement) {
        return estimate;
      }
      costs.push_back({MeasureFor(metric_).ForDisplacements(executor, {fixed, warped}), channel.weight});
    }
    SearchConstants own = constants_;
    own.penalty /= std::pow(own.easing, level);
    estimate.field = Regrid(executor, BestStep(executor, costs, field.grid, cell, own), field.grid);
    ForEachVoxel(executor, field.grid.size, ComposeFields{estimate.field->mutableView(), field.view()});
    problem.progress(std::pow(constants_.ratio, 3 * (level + 1 - Levels())));
  }
  return estimate;
}

}  // namespace cudafilters
