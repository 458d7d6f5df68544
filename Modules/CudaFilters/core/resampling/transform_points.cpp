#include "core/resampling/transform_points.h"

#include "core/base/launch.h"
#include "core/resampling/cost.h"
#include "core/resampling/field_kernels.h"

namespace cudafilters {
namespace {

template <class Store>
void MapVoxels(const TransformChain& chain, const MutableImageView& output, const char* role, const Context& context) {
  const Executor executor(Settle(context, resampling::CostOf(chain, ValuesIn(output)).With(output)));
  const ResidentChain resident(executor, chain);
  const ResidentOutput map(executor, output, role);
  ForEachVoxel(executor, output.geometry.size, Store{resident.view(), output.geometry.IndexToPhysical(), map.pixels()});
  map.Deliver();
}

}  // namespace

std::vector<Vec3> TransformPoints(const TransformChain& chain, const std::vector<Vec3>& points,
                                  const Context& context) {
  const Executor executor(Settle(context, resampling::CostOf(chain, static_cast<double>(points.size()))));
  const ResidentChain resident(executor, chain);
  Buffer<Vec3> moved(executor, points);
  ForEach(executor, static_cast<std::int64_t>(points.size()), MovePoint{resident.view(), moved.data()});
  return moved.ToVector();
}

void MapDisplacements(const TransformChain& chain, const MutableImageView& output, const Context& context) {
  if (output.pixels.components != output.geometry.dimension) {
    throw InputError(Concat("The displacement field has ", output.pixels.components, " components; give it ",
                            output.geometry.dimension, "."));
  }
  MapVoxels<StoreDisplacement>(chain, output, "The displacement field", context);
}

void MapJacobian(const TransformChain& chain, const MutableImageView& output, const Context& context) {
  MapVoxels<StoreJacobian>(chain, output, "The Jacobian map", context);
}

}  // namespace cudafilters
