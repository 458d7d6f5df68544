#include "core/deformable/flow.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"
#include "core/deformable/flow_kernels.h"

namespace cudafilters {
namespace {

class FlowStage final : public Stage {
 public:
  explicit FlowStage(const FlowConstants& constants) : constants_(constants) {}

  std::string Name() const override { return "flow"; }
  // Four fields, the strain, the swelling and Adam's moments; and for each channel the warped image and what its
  // measures keep.
  double Bytes(const Scales& scales, std::size_t channels) const override {
    return scales.FinestVoxels() * (76 + 12 * static_cast<double>(channels));
  }
  double Work(const Scales& scales) const override { return constants_.iterations * scales.FinestVoxels(); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Executor& executor = problem.executor;
    const std::vector<Volume>& levels = problem.channels.front().fixed;
    for (std::size_t level = problem.FirstLevel(estimate, constants_.across); level < levels.size(); ++level) {
      const Geometry& grid = levels[level].geometry;
      estimate.field = estimate.FieldOn(executor, grid);
      Flow(problem, level, estimate.linear,
           estimate.trend ? Regrid(executor, *estimate.trend, grid) : ZeroField(executor, grid), *estimate.field);
    }
    return {estimate.linear, std::move(estimate.field)};
  }

 private:
  void Flow(Problem& problem, std::size_t level, const Affine& linear, const Field& trend, Field& field) const {
    constexpr double kStrainVariance = 1.5;
    constexpr int kIterationsPerStrain = 10;
    const Executor& executor = problem.executor;
    const Geometry& grid = field.grid;
    Forces forces(executor, problem.channels, level, linear);
    forces.WarpBy(field);
    const double agreement = forces.Agreement();
    const double trust = std::pow(std::clamp(agreement / constants_.enoughAgreement, 0.01, 1.0), constants_.doubt);

    // Steps are equal in physical units along all axes, and kernels halfway to that.
    const Vec3 scales = AxisRatios(grid);
    Volume strains(executor, grid);
    const auto measureStrain = [&] {
      FilterFused(executor, grid.size, BinomialKernels<MeasureStrain::kRadius>(kStrainVariance * scales),
                  MeasureStrain{field.view(), trend.view(), ToFloat3(grid.spacing), strains.voxels.data()});
    };
    measureStrain();
    const Mean strain = ReduceVoxels(executor, grid.size, SumStrain{VolumeView(forces.fixed()), strains.voxels.data()});
    const double leastFreedom = constants_.leastFreedom + constants_.byMeanStrain * strain.Value() +
                                constants_.byAgreement * std::pow(agreement, 4);

    Volume swellings(executor, grid);
    swellings.voxels.Zero();
    Adam adam(executor, grid);
    Field scratch(executor, grid);
    int iteration = 0;
    problem.RunLevel(level, forces, constants_.iterations, [&](double done) {
      if (++iteration % kIterationsPerStrain == 0) {
        measureStrain();
      }
      // Full steps keep overshooting a little, so the last ones are shortened, and the smoothing with them.
      const double pace = std::min((1 - done) / constants_.settling, 1.0);
      if (problem.evenness > 0) {
        ForEachVoxel(executor, grid.size, MeasureSwelling{field.view(), trend.view(), swellings.voxels.data()});
      }
      const EvenVolumes even{swellings.voxels.data(),
                             ToFloat3((pace * problem.evenness * constants_.evening) * (Diagonal(scales) * scales)),
                             static_cast<float>(1 / constants_.steepSlope)};
      const FieldView pull = forces.Compute(scratch).view();
      FilterFused(
          executor, grid.size, BinomialKernels<ComposeStep::kRadius>(constants_.forceVariance * scales),
          ComposeStep{pull, ToFloat3(scales),
                      adam.Next(pace * trust * problem.trust * problem.freedom * constants_.step, constants_.weakForce),
                      strains.voxels.data(), static_cast<float>(leastFreedom), static_cast<float>(constants_.byStrain),
                      even, field.view(), scratch.mutableView()});
      FilterFused(executor, grid.size,
                  BinomialKernels<SmoothAndWarp::kRadius>((pace * constants_.fieldVariance) * scales),
                  SmoothAndWarp{scratch.view(), trend.view(), field.mutableView(), forces.FirstWarp()});
      forces.WarpBy(field, 1);
    });
  }

  FlowConstants constants_;
};

}  // namespace

std::unique_ptr<Stage> MakeFlow(const FlowConstants& constants) {
  return std::make_unique<FlowStage>(constants);
}

}  // namespace cudafilters
