#include "core/itk_v4/syn_steps.h"

#include "core/base/launch.h"
#include "core/convolution/convolution.h"
#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/resident.h"

namespace cudafilters {
namespace {

using namespace metrics;

template <class Data>
void CheckField(const BasicImageView<Data>& field, const Geometry& grid, const std::string& role) {
  const bool dense = std::is_const_v<Data> || field.pixels.strides == DenseStrides(grid.size, grid.dimension);
  if (field.pixels.type != PixelType::Float64 || field.pixels.components != grid.dimension ||
      field.geometry.size != grid.size || !dense) {
    throw InputError(Concat(Describe(role, field), " does not suit SyN; give dense fields of one size, with ",
                            grid.dimension, " double components."));
  }
}

Vectors VectorsOf(const ResidentOutput& output) {
  return {static_cast<double*>(output.pixels().data), output.pixels().components};
}

}  // namespace

void SmoothSynField(const ImageView& field, const MutableImageView& output, const SynSmoothing& settings,
                    const Context& context) {
  const Geometry& grid = field.geometry;
  CheckField(field, grid, "The field");
  CheckField(output, grid, "The output field");
  const Executor executor(context);
  const ResidentImage in(executor, field, "The field");
  const ResidentOutput out(executor, output, "The output field");
  executor.Wait();
  ConvolveAxes({in.pixels(), grid, LocationOf(executor)}, {out.pixels(), grid, LocationOf(executor)},
               {settings.kernels}, NestedContext(executor));
  executor.Progress(0.5, "smoothing");
  const Vectors vectors = VectorsOf(out);
  const Lengths lengths = ReduceVoxels(
      executor, grid.size, FinishSmoothing{grid, in.pixels(), vectors, settings.smoothedShare, settings.zeroFaces});
  if (settings.longest && lengths.largest > 0) {
    const Pixels smoothed{vectors.data, PixelType::Float64, out.pixels().strides, vectors.components};
    ForEachVoxel(executor, grid.size, ScaleVectors{grid.size, smoothed, vectors, *settings.longest / lengths.largest});
  }
  out.Deliver();
}

void InvertSynField(const ImageView& field, const std::optional<ImageView>& estimate, const MutableImageView& output,
                    const Context& context) {
  constexpr int kMostSteps = 20;
  const Geometry& grid = field.geometry;
  CheckField(field, grid, "The field");
  CheckField(output, grid, "The output field");
  const Executor executor(context);
  const ResidentOutput out(executor, output, "The output field");
  const Vectors inverse = VectorsOf(out);
  if (estimate) {
    CheckField(*estimate, grid, "The estimated inverse");
    const ResidentImage start(executor, *estimate, "The estimated inverse");
    ForEachVoxel(executor, grid.size, ScaleVectors{grid.size, start.pixels(), inverse, 1});
  } else {
    ForEachVoxel(executor, grid.size, ScaleVectors{grid.size, {}, inverse, 0});
  }
  const ResidentChain chain(executor, TransformChain::Displacement(field));
  Buffer<double> store(executor, grid.Voxels() * grid.dimension);
  const Vectors residuals{store.data(), grid.dimension};
  for (int step = 0; step < kMostSteps; ++step) {
    executor.Progress(static_cast<double>(step) / kMostSteps, "inversion");
    const Lengths errors = ReduceVoxels(
        executor, grid.size, FindResiduals{PointsOf(grid), chain.steps()[0], grid.spacing, inverse, residuals});
    const double rate = step == 0 ? 0.75 : 0.5;
    ForEachVoxel(executor, grid.size, ImproveInverse{grid, inverse, residuals, rate, rate * errors.largest});
    if (errors.largest <= 0.1 || errors.sum / static_cast<double>(grid.Voxels()) <= 0.001) {
      break;
    }
  }
  out.Deliver();
}

}  // namespace cudafilters
