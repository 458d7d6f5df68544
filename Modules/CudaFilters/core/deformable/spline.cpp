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

void Fit(Problem& problem, const SplineConstants& constants, std::size_t level, const Affine& linear, Field& controls) {
  const Executor& executor = problem.executor;
  Forces forces(executor, problem.channels, level, linear);
  const Geometry& grid = forces.grid();
  SeparableMap evaluate(executor, controls.grid, grid, CubicBSpline, false);
  SeparableMap gather(executor, grid, controls.grid, CubicBSpline, true);
  const Vec3 voxelsPerCell = Inverse(Diagonal(grid.spacing)) * controls.grid.spacing;
  const double voxel = FinestSpacing(grid) / FinestSpacing(controls.grid);
  Adam adam(executor, controls.grid);
  Field moved(executor, controls.grid);
  problem.RunLevel(level, forces, constants.iterations, [&](double done) {
    Field& field = evaluate(controls, voxelsPerCell);
    forces.WarpBy(field);
    const Field& pull = gather(forces.Compute(field), voxel * voxelsPerCell);
    ForEachVoxel(executor, controls.grid.size,
                 MoveControl{controls.view(), pull.view(), static_cast<float>(constants.stiffness),
                             adam.Next(constants.firstStep * voxel * (1 - 0.9 * done), constants.weakForce),
                             moved.mutableView()});
    std::swap(controls, moved);
  });
}

Field FitSpline(Problem& problem, const SplineConstants& constants, const Affine& linear, const Geometry& domain,
                double spacing) {
  const Executor& executor = problem.executor;
  const std::size_t levels = problem.scales.cells.size();
  spacing *= std::pow(2, levels - 1);
  Index3 cells{};
  for (int axis = 0; axis < 3; ++axis) {
    cells[axis] =
        static_cast<std::int64_t>(static_cast<double>(domain.size[axis]) * domain.spacing[axis] / spacing) + 1;
  }
  Field controls(executor, ControlGrid(domain, cells, spacing));
  controls.values.Zero();
  for (std::size_t level = 0; level < levels; ++level) {
    if (level > 0) {
      cells = {2 * cells[0], 2 * cells[1], 2 * cells[2]};
      SeparableMap refine(executor, controls.grid, ControlGrid(domain, cells, spacing /= 2), Subdivision, false);
      controls = std::move(refine(controls, {{2, 2, 2}}));
    }
    Fit(problem, constants, level, linear, controls);
  }
  // ITK wants four control points along every axis, even one that the image does not extend along.
  Geometry grid = controls.grid;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    grid.size[axis] = std::max<std::int64_t>(grid.size[axis], 4);
  }
  grid.origin = grid.origin + controls.grid.Centre() - grid.Centre();
  return Regrid(executor, controls, grid);
}

class SplineStage final : public Stage {
 public:
  SplineStage(const SplineConstants& constants, const SplineLayout& layout) : constants_(constants), layout_(layout) {}

  std::string Name() const override { return "spline"; }
  double Bytes(const Scales& scales, std::size_t channels) const override {
    return scales.FinestVoxels() * (56 + 8 * static_cast<double>(channels));
  }
  double Work(const Scales& scales) const override { return constants_.iterations * scales.FinestVoxels(); }

  Estimate Improve(Problem& problem, Estimate estimate) const override {
    const Field fitted = FitSpline(problem, constants_, estimate.linear, layout_.domain, layout_.spacing);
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

}  // namespace cudafilters
