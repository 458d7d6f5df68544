#include "core/base/cuda/runtime.cuh"
#include "core/points/pass.h"

// An outlier's covariance reaches ten times as many points as its neighbours' do, and with a thread for each point it
// would hold up 31 others. So a warp takes only a few points, and shares out the boxes of a node and the points of a
// leaf. It walks the tree as one, to every leaf that any of its points is near.

namespace cudafilters::matching {
namespace {

constexpr int kThreads = 128;
constexpr int kSharers = 8;  // The threads that work for one point.
constexpr int kShare = kFan / kSharers;

__device__ const Packed<1> kNoBias{};

__global__ void __launch_bounds__(kThreads) MahalanobisKernel(const Pass pass, int warpsPerPose, int poses) {
  const std::int64_t warp = (std::int64_t{blockIdx.x} * kThreads + threadIdx.x) / kWarpSize;
  const std::int64_t pose = warp / warpsPerPose;
  if (pose >= poses) {
    return;
  }
  const int i = static_cast<int>(warp % warpsPerPose) * (kWarpSize / kSharers) + threadIdx.x % kWarpSize / kSharers;
  const int first = threadIdx.x % kSharers * kShare;
  const MahalanobisProbe probe(pass, pose, min(i, pass.from.shape.count - 1));
  const Tree tree = pass.to.ForPose(pose);
  const auto nearChildren = [&](int index) {
    const Node& node = tree.nodes[index];
    unsigned mask = 0;
#pragma unroll
    for (int k = 0; k < kShare; ++k) {
      const int child = first + k;
      mask |= unsigned{SquaredGap(node, child, probe.point) < probe.Reach(node.variance[child])} << child;
    }
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(kWholeWarp, mask);
#else
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      mask |= __shfl_xor_sync(kWholeWarp, mask, distance);
    }
    return mask;
#endif
  };
  const Packed<1>* const biases = pass.toBias != nullptr ? pass.toBias + pose * tree.shape.leaves : &kNoBias;
  const int biasStep = pass.toBias != nullptr ? 1 : 0;
  MahalanobisSums sums;
  Walk(tree.shape, nearChildren, [&](int leaf) {
    sums.AddLeaf<kShare>(probe.point, probe.covariance, tree.leaves[leaf], tree.covariances[leaf],
                         biases[leaf * biasStep], first);
  });
  for (auto& row : sums.sums) {
    for (int distance = kSharers / 2; distance > 0; distance /= 2) {
      row[0] += __shfl_xor_sync(kWholeWarp, row[0], distance);
    }
  }
  if (first == 0 && i < pass.from.shape.count) {
    pass.Deliver(pose, i, sums.ToMatch());
  }
}

}  // namespace

void RunMahalanobisPass(const Cuda& cuda, const Pass& pass, int poses) {
  const auto warpsPerPose = static_cast<int>(DivideUp(pass.from.shape.count, kWarpSize / kSharers));
  const auto blocks = static_cast<unsigned>(DivideUp(std::int64_t{poses} * warpsPerPose, kThreads / kWarpSize));
  Launch(cuda, MahalanobisKernel, blocks, kThreads, 0, pass, warpsPerPose, poses);
}

}  // namespace cudafilters::matching
