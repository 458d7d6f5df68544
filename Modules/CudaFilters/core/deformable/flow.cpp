#include "core/deformable/flow.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"
#include "core/deformable/flow_kernels.h"

namespace cudafilters {
namespace {

void MeasureStrains(const Executor& executor, const Field& field, const Field& trend, Volume& strains) {
  constexpr double kVariance = 1.5;
  const Geometry& grid = field.grid;
  FilterFused(executor, grid.size, BinomialKernels<MeasureStrain::kRadius>(kVariance * AxisRatios(grid)),
              MeasureStrain{field.view(), trend.view(), ToFloat3(grid.spacing), strains.voxels.data()});
}

Field TrendOn(const Executor& executor, const Estimate& estimate, const Geometry& grid) {
  return estimate.trend ? Regrid(executor, *estimate.trend, grid) : ZeroField(executor, grid);
}

class FlowStage final : public Stage {
 public:
  explicit FlowStage(const FlowConstants& constants) : constants_(constants) {}

  std::string Name() const override { return "flow"; }
  // Four fields, the strain, two kinds of volume and Adam's moments; and for each channel its two images and what its
  // measures keep. Beside them lie the coarser field, and the whole one if there are pieces.
  double Bytes(const Scales& scales, std::size_t channels) const override {
    const std::vector<Piece> pieces =
        CutIntoPieces(LevelGeometry(scales.region, scales.cells.back()), constants_.mostVoxels);
    std::int64_t largest = 0;
    for (const Piece& piece : pieces) {
      largest = std::max(largest, piece.grid.Voxels());
    }
    return static_cast<double>(largest * (76 + 12 * channels)) + scales.FinestVoxels() * (pieces.size() > 1 ? 15 : 3);
  }
  double Work(const Scales& scales) const override {
    return constants_.lastIterations * constants_.iterations * scales.FinestVoxels();
  }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Executor& executor = problem.executor;
    const std::vector<Volume>& levels = problem.channels.front().fixed;
    for (std::size_t level = problem.FirstLevel(estimate, constants_.across); level < levels.size(); ++level) {
      const std::vector<Piece> pieces = CutIntoPieces(levels[level].geometry, constants_.mostVoxels);
      const Temper temper = TemperOf(problem, level, pieces, estimate);
      const auto flow = [&](std::size_t piece) {
        return Flow(problem, {level, piece, pieces.size()}, pieces[piece].grid, temper, estimate);
      };
      Field whole = pieces.size() == 1 ? flow(0) : ZeroField(executor, levels[level].geometry);
      for (std::size_t piece = 0; pieces.size() > 1 && piece < pieces.size(); ++piece) {
        const Field part = flow(piece);
        ForEachVoxel(executor, part.grid.size, AddPiece{part.view(), pieces[piece].share, whole.mutableView()});
      }
      estimate.field = std::move(whole);
    }
    return {estimate.linear, std::move(estimate.field)};
  }

 private:
  // What the whole of a level says about the length of its steps.
  struct Temper {
    double step;
    double leastFreedom;
  };

  Temper TemperOf(const Problem& problem, std::size_t level, const std::vector<Piece>& pieces,
                  const Estimate& estimate) const {
    const Executor& executor = problem.executor;
    const Volume& fixed = problem.channels.front().fixed[level];
    const double agreement =
        Agreement(executor, problem.channels, level, estimate.linear, estimate.FieldOn(executor, fixed.geometry));
    Mean strain;
    for (const auto& [grid, share] : pieces) {
      Volume strains(executor, grid);
      MeasureStrains(executor, estimate.FieldOn(executor, grid), TrendOn(executor, estimate, grid), strains);
      strain.Merge(ReduceVoxels(executor, grid.size, SumStrain{VolumeView(fixed), share, strains.voxels.data()}));
    }
    const double trust = std::pow(std::clamp(agreement / constants_.enoughAgreement, 0.01, 1.0), constants_.doubt);
    return {trust * problem.trust * problem.freedom * constants_.step,
            constants_.leastFreedom + constants_.byMeanStrain * strain.Value() +
                constants_.byAgreement * std::pow(agreement, 4)};
  }

  Field Flow(Problem& problem, const LevelPart& part, const Geometry& grid, const Temper& temper,
             const Estimate& estimate) const {
    constexpr int kIterationsPerStrain = 10;
    const Executor& executor = problem.executor;
    Field field = estimate.FieldOn(executor, grid);
    const Field trend = TrendOn(executor, estimate, grid);
    Forces forces(executor, problem.channels, part.level, estimate.linear, grid);
    forces.WarpBy(field);

    // Steps are equal in physical units along all axes, and kernels halfway to that.
    const Vec3 scales = AxisRatios(grid);
    Volume strains(executor, grid);
    MeasureStrains(executor, field, trend, strains);
    Volume trendVolumes(executor, grid);
    ForEachVoxel(executor, grid.size, MeasureVolumes{trend.view(), trendVolumes.voxels.data()});
    Volume swellings(executor, grid);
    swellings.voxels.Zero();
    Adam adam(executor, grid);
    Field scratch(executor, grid);
    const bool last = part.level + 1 == problem.scales.cells.size();
    const double fieldVariance = constants_.fieldVariance * (last ? constants_.lastVariance : 1);
    int iteration = 0;
    problem.RunLevel(part, forces, constants_.iterations * (last ? constants_.lastIterations : 1), [&](double done) {
      if (++iteration % kIterationsPerStrain == 0) {
        MeasureStrains(executor, field, trend, strains);
      }
      // Full steps keep overshooting a little, so the last ones are shortened, and the smoothing with them.
      const double pace = std::min((1 - done) / constants_.settling, 1.0);
      if (problem.evenness > 0) {
        ForEachVoxel(executor, grid.size,
                     MeasureSwelling{field.view(), trendVolumes.voxels.data(), swellings.voxels.data()});
      }
      const EvenVolumes even{swellings.voxels.data(),
                             ToFloat3((pace * problem.evenness * constants_.evening) * (Diagonal(scales) * scales)),
                             static_cast<float>(1 / constants_.steepSlope)};
      const FieldView pull = forces.Compute(scratch).view();
      FilterFused(executor, grid.size, BinomialKernels<ComposeStep::kRadius>(constants_.forceVariance * scales),
                  ComposeStep{pull, ToFloat3(scales), adam.Next(pace * temper.step, constants_.weakForce),
                              strains.voxels.data(), static_cast<float>(temper.leastFreedom),
                              static_cast<float>(constants_.byStrain), even, field.view(), scratch.mutableView()});
      FilterFused(executor, grid.size, BinomialKernels<SmoothAndWarp::kRadius>((pace * fieldVariance) * scales),
                  SmoothAndWarp{scratch.view(), trend.view(), field.mutableView(), forces.FirstWarp()});
      forces.WarpBy(field, 1);
    });
    return field;
  }

  FlowConstants constants_;
};

}  // namespace

std::unique_ptr<Stage> MakeFlow(const FlowConstants& constants) {
  return std::make_unique<FlowStage>(constants);
}

}  // namespace cudafilters
