#include "core/convolution/host/fused_filter.h"
#include "core/deformable/flow_kernels.h"
#include "core/deformable/problem.h"

namespace cudafilters {
namespace {

// Lengths are in voxels of the level. The field settles where its smoothing undoes as much as a step adds.
constexpr double kStep = 0.33;
constexpr double kForceVariance = 2;
constexpr double kFieldVariance = 0.6;
// Noise pulls less than this, and so moves the field little.
constexpr double kWeakForce = 0.05;
constexpr double kIterations = 60;
constexpr double kSettling = 0.25;

void Flow(Problem& problem, std::size_t level, Field& field) {
  const Executor& executor = problem.executor;
  const Geometry& grid = field.grid;
  Forces forces(executor, problem.channels, level, problem.linear);
  Adam adam(executor, grid);
  Field scratch(executor, grid);
  const Vec3 scales = AxisScales(grid);
  const Vec3 squares = Diagonal(scales) * scales;
  // A smoothness above 1 has made the voxels larger instead.
  const double smoothness = std::min(problem.settings.smoothness, 1.0);
  const auto forceKernels = BinomialKernels<ComposeStep::kRadius>(kForceVariance * squares);
  forces.WarpBy(field);
  problem.RunLevel(level, forces, kIterations, [&](double done) {
    // Full steps keep overshooting a little, so the last ones are shortened, and the smoothing with them.
    const double pace = std::min((1 - done) / kSettling, 1.0);
    const auto fieldKernels = BinomialKernels<SmoothAndWarp::kRadius>((pace * smoothness * kFieldVariance) * squares);
    const FieldView pull = forces.Compute(scratch).view();
    FilterFused(
        executor, grid.size, forceKernels,
        ComposeStep{pull, ToFloat3(scales), adam.Next(pace * kStep, kWeakForce), field.view(), scratch.mutableView()});
    FilterFused(executor, grid.size, fieldKernels,
                SmoothAndWarp{scratch.view(), field.mutableView(), forces.FirstWarp()});
    forces.WarpBy(field, 1);
  });
}

}  // namespace

Field FitFlow(Problem& problem) {
  const std::vector<Volume>& levels = problem.channels.front().fixed;
  Field field(problem.executor, levels.front().geometry);
  field.values.Zero();
  for (std::size_t level = 0; level < levels.size(); ++level) {
    if (level > 0) {
      field = Regrid(problem.executor, field, levels[level].geometry);
    }
    Flow(problem, level, field);
  }
  return field;
}

}  // namespace cudafilters
