#include "core/points/pass.h"
#include "core/points/point_loops.h"

namespace cudafilters::matching {

void RunDensePass(const Host& host, const Pass& pass, int poses) {
  const int count = pass.from.shape.count;
  ForEachPoint(host, std::int64_t{poses} * count, [pass, count](std::int64_t index) {
    const std::int64_t pose = index / count;
    const auto i = static_cast<int>(index % count);
    const Point p = pass.from.ForPose(pose).At(i);
    const Tree to = pass.to.ForPose(pose);
    const float precision = 1 / pass.variance;
    EuclideanSums sums;
    for (int leaf = 0; leaf < to.shape.leaves; ++leaf) {
      sums.AddLeaf(p, to.leaves[leaf], pass.BiasOf(pose, leaf), precision);
    }
    pass.Deliver(pose, i, sums.ToMatch(precision));
  });
}

}  // namespace cudafilters::matching
