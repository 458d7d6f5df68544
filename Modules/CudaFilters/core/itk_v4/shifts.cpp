#include "core/itk_v4/shifts.h"

#include "core/base/launch.h"
#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/resident.h"
#include "core/itk_v4/spline_loops.h"
#include "core/itk_v4/value_loops.h"

namespace cudafilters {

using namespace metrics;

double LargestShift(const Geometry& domain, const TransformChain& before, const std::function<TransformChain()>& after,
                    const Context& context) {
  Validate(domain, "The virtual domain");
  const Executor executor(context);
  const Points points = PointsOf(domain);
  Buffer<double> images(executor, points.count * domain.dimension);
  const Vectors vectors{images.data(), domain.dimension};
  ForEachVoxel(executor, points.shape, StorePoints{Through(ResidentChain(executor, before), points), vectors});
  executor.Wait();
  executor.Progress(0.5, "shift");
  const ResidentChain chain(executor, after());
  return ReduceVoxels(executor, points.shape, MeasureShifts{Through(chain, points), vectors}).largest;
}

std::vector<double> LargestSplineWeights(const Geometry& domain, const TransformStep& spline) {
  const resampling::Step step{spline.kind, spline.splineOrder, {}, spline.field.pixels, Grid(spline.field.geometry)};
  std::vector<double> largest(spline.field.geometry.Voxels());
  const Points points = PointsOf(domain);
  for (std::int64_t i = 0; i < points.count; ++i) {
    SplineSupport support;
    if (!support.Find(step, points.Mapped(IndexAt(i, points.shape)))) {
      continue;
    }
    const auto& [x, y, z] = support.taps;
    for (int tap = 0; tap < 64; ++tap) {
      double& known = largest[x.offsets[tap % 4] + y.offsets[tap / 4 % 4] + z.offsets[tap / 16]];
      known = std::max(known, x.weights[tap % 4] * y.weights[tap / 4 % 4] * z.weights[tap / 16]);
    }
  }
  return largest;
}

}  // namespace cudafilters
