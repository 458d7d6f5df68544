#include "core/resampling/transform_points.h"

#include "core/base/launch.h"
#include "core/resampling/field_kernels.h"

namespace cudafilters {

std::vector<Vec3> TransformPoints(const TransformChain& chain, const std::vector<Vec3>& points,
                                  const Context& context) {
  const Executor executor(context);
  const ResidentChain resident(executor, chain);
  Buffer<Vec3> moved(executor, points);
  ForEach(executor, static_cast<std::int64_t>(points.size()), MovePoint{resident.view(), moved.data()});
  return moved.ToVector();
}

void MapJacobian(const TransformChain& chain, const MutableImageView& output, const Context& context) {
  const Executor executor(context);
  const ResidentChain resident(executor, chain);
  const ResidentOutput map(executor, output, "The Jacobian map");
  ForEachVoxel(executor, output.geometry.size,
               StoreJacobian{resident.view(), output.geometry.IndexToPhysical(), map.pixels()});
  map.Deliver();
}

}  // namespace cudafilters
