#include "core/deformable/flow.h"

#include "core/convolution/host/fused_filter.h"
#include "core/deformable/flow_kernels.h"

namespace cudafilters {
namespace {

void Flow(Problem& problem, const FlowConstants& constants, std::size_t level, const Affine& linear, Field& field) {
  const Executor& executor = problem.executor;
  const Geometry& grid = field.grid;
  Forces forces(executor, problem.channels, level, linear);
  Adam adam(executor, grid);
  Field scratch(executor, grid);
  const Vec3 scales = AxisScales(grid);
  const Vec3 squares = Diagonal(scales) * scales;
  const auto forceKernels = BinomialKernels<ComposeStep::kRadius>(constants.forceVariance * squares);
  forces.WarpBy(field);
  problem.RunLevel(level, forces, constants.iterations, [&](double done) {
    // Full steps keep overshooting a little, so the last ones are shortened, and the smoothing with them.
    const double pace = std::min((1 - done) / constants.settling, 1.0);
    const auto fieldKernels = BinomialKernels<SmoothAndWarp::kRadius>((pace * constants.fieldVariance) * squares);
    const FieldView pull = forces.Compute(scratch).view();
    FilterFused(executor, grid.size, forceKernels,
                ComposeStep{pull, ToFloat3(scales), adam.Next(pace * constants.step, constants.weakForce), field.view(),
                            scratch.mutableView()});
    FilterFused(executor, grid.size, fieldKernels,
                SmoothAndWarp{scratch.view(), field.mutableView(), forces.FirstWarp()});
    forces.WarpBy(field, 1);
  });
}

class FlowStage final : public Stage {
 public:
  explicit FlowStage(const FlowConstants& constants) : constants_(constants) {}

  std::string Name() const override { return "flow"; }
  // Three fields and Adam's moments; and for each channel the warped image and its measure's own.
  double Bytes(const Scales& scales, std::size_t channels) const override {
    return scales.FinestVoxels() * (56 + 8 * static_cast<double>(channels));
  }
  double Work(const Scales& scales) const override { return constants_.iterations * scales.FinestVoxels(); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const std::vector<Volume>& levels = problem.channels.front().fixed;
    if (!estimate.field) {
      estimate.field.emplace(problem.executor, levels.front().geometry).values.Zero();
    }
    for (std::size_t level = 0; level < levels.size(); ++level) {
      estimate.field = Regrid(problem.executor, *estimate.field, levels[level].geometry);
      Flow(problem, constants_, level, estimate.linear, *estimate.field);
    }
    return {estimate.linear, std::move(estimate.field)};
  }

 private:
  FlowConstants constants_;
};

}  // namespace

std::unique_ptr<Stage> MakeFlow(const FlowConstants& constants) {
  return std::make_unique<FlowStage>(constants);
}

}  // namespace cudafilters
