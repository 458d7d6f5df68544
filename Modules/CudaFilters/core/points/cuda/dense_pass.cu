#include "core/base/cuda/runtime.cuh"
#include "core/points/pass.h"

// A block takes 64 points, two to a lane, and its warps divide the other set's leaves among them. That gives a set of
// some ten thousand points enough blocks to fill the device evenly. All lanes read the same leaf, from the cache.

namespace cudafilters::matching {
namespace {

constexpr int kPointsPerLane = 2;
constexpr int kPointsPerBlock = kPointsPerLane * kWarpSize;
constexpr int kSums = 5;
constexpr int kWarpsForLarge = 16;

// Measures offsets in units that make a pair's weight 2^-|r|², which saves one instruction of its thirteen. `origin` is
// the point in those units. That costs one more rounding, which only a wide scale hides.
__device__ __forceinline__ void AddScaledLeaf(EuclideanSums& sums, const Point& origin, const Leaf& leaf, float scale) {
#pragma unroll
  for (int lane = 0; lane < kFan; ++lane) {
    const auto along = [&](int axis) { return fmaf(leaf.rows[axis][lane], scale, -origin[axis]); };
    const Point r{along(0), along(1), along(2)};
    const float squared = r[0] * r[0] + r[1] * r[1] + r[2] * r[2];
    sums.AddPair(lane, Exp2(-squared), r[0], r[1], r[2], squared);
  }
}

template <bool kBiased, int kWarps>
__global__ void __launch_bounds__(kWarps* kWarpSize, kWarps == kWarpsForLarge ? 2 : 0)
    DensePassKernel(const Pass pass, int blocksPerPose) {
  __shared__ float partials[kWarps][kSums][kPointsPerBlock];
  const int pose = blockIdx.x / blocksPerPose;
  const int first = blockIdx.x % blocksPerPose * kPointsPerBlock;
  const int warp = threadIdx.x / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  const Tree from = pass.from.ForPose(pose);
  const Tree to = pass.to.ForPose(pose);
  const float precision = 1 / pass.variance;
  constexpr bool kScaled = !kBiased && kWarps == kWarpsForLarge;  // A large set is dense only at a wide scale.
  const float scale = kScaled ? sqrtf(kHalfLog2E * precision) : 1;

  Point points[kPointsPerLane];
  EuclideanSums sums[kPointsPerLane];
  for (int k = 0; k < kPointsPerLane; ++k) {
    points[k] = from.At(min(first + k * kWarpSize + lane, from.shape.count - 1));
    points[k] = {scale * points[k][0], scale * points[k][1], scale * points[k][2]};
  }
#pragma unroll(32 / kWarps)
  for (int index = warp; index < to.shape.leaves; index += kWarps) {
    const Leaf leaf = to.leaves[index];
    const Packed<1> bias = kBiased ? pass.BiasOf(pose, index) : Packed<1>{};
    for (int k = 0; k < kPointsPerLane; ++k) {
      kScaled ? AddScaledLeaf(sums[k], points[k], leaf, scale) : sums[k].AddLeaf(points[k], leaf, bias, precision);
    }
  }
  for (int k = 0; k < kPointsPerLane; ++k) {
    for (int row = 0; row < kSums; ++row) {
      const float unit = row == 0 ? 1 : (row < kSums - 1 ? scale : scale * scale);
      partials[warp][row][k * kWarpSize + lane] = sums[k].Total(row) / unit;
    }
  }
  __syncthreads();

  if (const int i = first + threadIdx.x; threadIdx.x < kPointsPerBlock && i < from.shape.count) {
    EuclideanSums total;
    for (int source = 0; source < kWarps; ++source) {
      for (int row = 0; row < kSums; ++row) {
        total.Add(row, 0, partials[source][row][threadIdx.x]);
      }
    }
    pass.Deliver(pose, i, total.ToMatch(precision));
  }
}

template <int kWarps>
void LaunchDensePass(const Cuda& cuda, const Pass& pass, int poses) {
  const auto blocksPerPose = static_cast<int>(DivideUp(pass.from.shape.count, kPointsPerBlock));
  Launch(cuda, pass.toBias != nullptr ? DensePassKernel<true, kWarps> : DensePassKernel<false, kWarps>,
         blocksPerPose * poses, kWarps * kWarpSize, 0, pass, blocksPerPose);
}

}  // namespace

void RunDensePass(const Cuda& cuda, const Pass& pass, int poses) {
  // More warps hide more latency, once each has enough leaves to pay for merging its sums.
  (pass.to.shape.leaves >= 1024 ? LaunchDensePass<kWarpsForLarge> : LaunchDensePass<8>)(cuda, pass, poses);
}

}  // namespace cudafilters::matching
