#include "core/points/pass.h"
#include "core/points/point_loops.h"

namespace cudafilters::matching {
namespace {

// An index is one point in one pose.
struct MahalanobisPass : Pass {
  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    const std::int64_t pose = index / from.shape.count;
    const auto i = static_cast<int>(index % from.shape.count);
    const MahalanobisProbe probe(*this, pose, i);
    const Tree tree = to.ForPose(pose);
    MahalanobisSums sums;
    VisitNearLeaves(
        tree, probe.point, [&](float theirs) { return probe.Reach(theirs); },
        [&](int leaf) {
          sums.AddLeaf(probe.point, probe.covariance, tree.leaves[leaf], tree.covariances[leaf], BiasOf(pose, leaf));
        });
    Deliver(pose, i, sums.ToMatch());
  }
};

}  // namespace

void RunMahalanobisPass(const Host& host, const Pass& pass, int poses) {
  ForEachPoint(host, std::int64_t{poses} * pass.from.shape.count, MahalanobisPass{pass});
}

}  // namespace cudafilters::matching
