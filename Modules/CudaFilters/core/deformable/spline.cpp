#include "core/deformable/spline.h"

#include "core/base/launch.h"
#include "core/convolution/pyramid.h"
#include "core/deformable/spline_kernels.h"

namespace cudafilters {
namespace {

double CubicBSpline(double distance) {
  const auto cube = [](double x) { return x > 0 ? x * x * x : 0; };
  return (cube(2 - std::abs(distance)) - 4 * cube(1 - std::abs(distance))) / 6;
}

// A spline on a grid is the same spline on a grid twice as fine, with these weights at 0, 1/2 and 1 of a cell.
double Subdivision(double distance) {
  constexpr std::array<double, 4> kWeights{0.75, 0.5, 0.125, 0};
  return kWeights[std::min<std::int64_t>(std::llround(2 * std::abs(distance)), 3)];
}

// A separable linear map from fields on one grid to fields on another with the same axes.
class SeparableMap {
 public:
  // `weight` takes a distance in voxels of the coarser grid, and is zero from 2 on. A `mean` divides by the voxels that
  // a cell of the coarser grid holds.
  SeparableMap(const Executor& executor, const Geometry& from, const Geometry& to, double (*weight)(double), bool mean)
      : executor_(executor) {
    const Affine toSource = from.PhysicalToIndex() * to.IndexToPhysical();
    Geometry grid = from;
    for (int pass = 0; pass < 3; ++pass) {
      // The pass that touches the large field runs along z, so that neighbouring threads read neighbouring voxels.
      const int axis = mean ? 2 - pass : pass;
      const double step = toSource.linear[axis][axis];
      const double cell = mean ? step : 1;
      const bool flat = from.size[axis] == 1 && to.size[axis] == 1;
      const auto taps = std::min(static_cast<std::int64_t>(std::ceil(4 * cell)), from.size[axis]);
      std::vector<std::int32_t> firstTaps;
      std::vector<float> weights;
      for (std::int64_t position = 0; position < to.size[axis]; ++position) {
        const double centre = toSource.offset[axis] + step * static_cast<double>(position);
        const auto first = static_cast<std::int64_t>(std::floor(centre - 2 * cell)) + 1;
        firstTaps.push_back(static_cast<std::int32_t>(std::clamp<std::int64_t>(first, 0, from.size[axis] - taps)));
        for (int tap = 0; tap < taps; ++tap) {
          weights.push_back(flat ? 1 : static_cast<float>(weight((firstTaps.back() + tap - centre) / cell) / cell));
        }
      }
      grid.size[axis] = to.size[axis];
      passes_[pass] = {
          axis, static_cast<int>(taps), {executor, firstTaps}, {executor, weights}, {executor, pass < 2 ? grid : to}};
    }
  }

  // The components are multiplied by `scales` too.
  Field& operator()(const Field& input, const Vec3& scales) {
    const Field* source = &input;
    for (Pass& pass : passes_) {
      ForEachVoxel(executor_, pass.output.grid.size,
                   ApplyBand{source->view(), pass.axis, pass.taps, pass.firstTaps.data(), pass.weights.data(),
                             source == &input ? ToFloat3(scales) : Float3{1, 1, 1}, pass.output.mutableView()});
      source = &pass.output;
    }
    return passes_.back().output;
  }

 private:
  struct Pass {
    int axis = 0;
    int taps = 0;
    Buffer<std::int32_t> firstTaps;
    Buffer<float> weights;
    Field output;
  };

  const Executor& executor_;
  std::array<Pass, 3> passes_;
};

// Control points for a domain of `cells`, about the image's centre. An axis of one voxel gets one.
Geometry ControlGrid(const Geometry& image, const Index3& cells, double spacing) {
  Geometry grid = image;
  grid.start = {};
  for (int axis = 0; axis < image.dimension; ++axis) {
    grid.size[axis] = image.size[axis] > 1 ? cells[axis] + 3 : 1;
    grid.spacing[axis] = image.size[axis] > 1 ? spacing : std::max(spacing, image.spacing[axis]);
  }
  grid.origin = grid.origin + image.Centre() - grid.Centre();
  return grid;
}

// The images' agreement on the level `judged` sets the stiffness.
void Fit(Problem& problem, const SplineConstants& constants, std::size_t level, std::size_t judged,
         const Affine& linear, Field& controls) {
  const Executor& executor = problem.executor;
  const Geometry& grid = problem.channels.front().fixed[level].geometry;
  SeparableMap evaluate(executor, controls.grid, grid, CubicBSpline, false);
  SeparableMap gather(executor, grid, controls.grid, CubicBSpline, true);
  const Vec3 voxelsPerCell = Inverse(Diagonal(grid.spacing)) * controls.grid.spacing;
  const double voxel = FinestSpacing(grid) / FinestSpacing(controls.grid);
  Adam adam(executor, controls.grid);
  Field moved(executor, controls.grid);
  const double agreement =
      Agreement(executor, problem.channels, judged, linear,
                Regrid(executor, evaluate(controls, voxelsPerCell), problem.channels.front().fixed[judged].geometry));
  const double trust = std::pow(std::clamp(agreement / constants.enoughAgreement, 0.01, 1.0), 2);
  Forces forces(executor, problem.channels, level, linear, grid);
  problem.RunLevel({level}, forces, constants.iterations, [&](double done) {
    Field& field = evaluate(controls, voxelsPerCell);
    forces.WarpBy(field);
    const Field& pull = gather(forces.Compute(field), voxel * voxelsPerCell);
    ForEachVoxel(
        executor, controls.grid.size,
        MoveControl{controls.view(), pull.view(),
                    static_cast<float>(constants.stiffness / trust / std::pow(problem.trust, constants.distrust)),
                    adam.Next(constants.firstStep * voxel * (1 - done), constants.weakForce), moved.mutableView()});
    std::swap(controls, moved);
  });
}

Field FitSpline(Problem& problem, const SplineConstants& constants, const Estimate& estimate, const Geometry& domain,
                double spacing, std::size_t levels, bool polishes = false) {
  const Executor& executor = problem.executor;
  const std::size_t first = std::min(problem.FirstLevel(estimate, constants.across), levels - 1);
  spacing *= std::pow(2, levels - 1 - first);
  Index3 cells{};
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] =
        static_cast<std::int64_t>(static_cast<double>(domain.size[axis]) * domain.spacing[axis] / spacing) + 1;
  }
  Field controls = estimate.FieldOn(executor, ControlGrid(domain, cells, spacing));
  for (std::size_t level = first; level < levels; ++level) {
    if (level > first) {
      cells = {2 * cells[0], 2 * cells[1], 2 * cells[2]};
      SeparableMap refine(executor, controls.grid, ControlGrid(domain, cells, spacing /= 2), Subdivision, false);
      controls = std::move(refine(controls, {{2, 2, 2}}));
    }
    Fit(problem, constants, level, level, estimate.linear, controls);
  }
  if (polishes) {
    // Noise lowers a finer level's agreement, but averages out over control cells that stay as large.
    Fit(problem, constants, levels, levels - 1, estimate.linear, controls);
  }
  return controls;
}

// The field, the forces, the maps between them and the control grid; and what each channel's measures keep.
double SplineBytes(double voxels, std::size_t channels) {
  return voxels * (56 + 12 * static_cast<double>(channels));
}

Field ForItk(const Executor& executor, const Field& controls) {
  // ITK wants four control points along every axis, even one that the image does not extend along.
  Geometry grid = controls.grid;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.size[axis] = std::max<std::int64_t>(grid.size[axis], 4);
  }
  grid.origin = grid.origin + controls.grid.Centre() - grid.Centre();
  return Regrid(executor, controls, grid);
}

class TrendStage final : public Stage {
 public:
  TrendStage(const TrendConstants& constants, const SplineConstants& spline) : constants_(constants), spline_(spline) {}

  std::string Name() const override { return "trend"; }
  double Bytes(const Scales& scales, std::size_t channels) const override {
    return SplineBytes(Voxels(scales, true), channels);
  }
  double Work(const Scales& scales) const override { return spline_.iterations * Voxels(scales, false); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Executor& executor = problem.executor;
    const double spacing = Spacing(problem.scales);
    const std::size_t last = LastLevel(problem.scales);
    const bool polishes = problem.freedom < constants_.leastFreedom && last + 1 < problem.scales.cells.size();
    const Field controls = FitSpline(problem, spline_, estimate, problem.scales.region, spacing, last + 1, polishes);
    const Geometry& grid = problem.channels.front().fixed[last].geometry;
    SeparableMap evaluate(executor, controls.grid, grid, CubicBSpline, false);
    estimate.trend = std::move(evaluate(controls, Inverse(Diagonal(grid.spacing)) * controls.grid.spacing));
    estimate.field = Regrid(executor, estimate.field ? *estimate.field : *estimate.trend, grid);
    ForEachVoxel(
        executor, grid.size,
        KeepLargeDepartures{estimate.trend->view(),
                            ToFloat3((problem.freedom * (1 + problem.evenness) *
                                      std::pow(problem.trust, spline_.distrust) / (constants_.kept * spacing)) *
                                     grid.spacing),
                            estimate.field->mutableView()});
    return estimate;
  }

 private:
  double Spacing(const Scales& scales) const {
    return std::max(scales.CellAt(constants_.knots), constants_.leastSpacing * scales.cells.back());
  }
  std::size_t LastLevel(const Scales& scales) const { return scales.LevelAt(Spacing(scales) / constants_.voxels); }
  double Voxels(const Scales& scales, bool polishes) const {
    return scales.VoxelsAt(scales.cells[std::min(LastLevel(scales) + (polishes ? 1 : 0), scales.cells.size() - 1)]);
  }

  TrendConstants constants_;
  SplineConstants spline_;
};

class SplineStage final : public Stage {
 public:
  SplineStage(const SplineConstants& constants, const SplineLayout& layout) : constants_(constants), layout_(layout) {}

  std::string Name() const override { return "spline"; }
  double Bytes(const Scales& scales, std::size_t channels) const override {
    return SplineBytes(scales.FinestVoxels(), channels);
  }
  double Work(const Scales& scales) const override { return constants_.iterations * scales.FinestVoxels(); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    SplineConstants constants = constants_;
    constants.stiffness /= std::sqrt(problem.freedom);
    const Field fitted = ForItk(problem.executor, FitSpline(problem, constants, estimate, layout_.domain,
                                                            layout_.spacing, problem.scales.cells.size()));
    const TransformStep controls = ToChain(problem.executor, fitted).steps().front();
    const TransformChain spline = TransformChain::BSpline(controls.field, 3, controls.owner);
    return {estimate.linear, SampleField(problem.executor, spline, layout_.field), spline};
  }

 private:
  SplineConstants constants_;
  SplineLayout layout_;
};

}  // namespace

std::unique_ptr<Stage> MakeSpline(const SplineConstants& constants, const SplineLayout& layout) {
  return std::make_unique<SplineStage>(constants, layout);
}

std::unique_ptr<Stage> MakeTrend(const TrendConstants& constants, SplineConstants spline) {
  spline.across = constants.across;
  spline.iterations = constants.iterations;
  spline.stiffness = constants.stiffness;
  spline.enoughAgreement = constants.enoughAgreement;
  return std::make_unique<TrendStage>(constants, spline);
}

}  // namespace cudafilters
