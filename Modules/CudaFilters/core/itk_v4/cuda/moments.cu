#include "core/base/cuda/runtime.cuh"
#include "core/itk_v4/force_loops.h"

// The hottest kernel of a linear registration. A warp walks down a strip 32 points wide, and the warps of a block take
// neighbouring slices, so each voxel that is read serves many points while it is in the cache.

namespace cudafilters::metrics {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;

template <class Gradient, bool kList>
constexpr int kBlocksAtOnce = (std::is_same_v<Gradient, SmoothedGradient> ? 7 : 5) + (kList ? 0 : 1);

// Thread 0 writes the block's sum, which it forms in a fixed order.
__device__ __forceinline__ void SumBlock(Moments moments, Moments* sum) {
  __shared__ std::aligned_storage_t<sizeof(Moments), alignof(Moments)> storage[kWarps];
  auto* const ofWarps = reinterpret_cast<Moments*>(storage);
#pragma unroll
  for (int entry = 0; entry < 12; ++entry) {
    moments.sums[entry / 3][entry % 3] = WarpSum(moments.sums[entry / 3][entry % 3]);
  }
  moments.doubted = __any_sync(kWholeWarp, moments.doubted);
  if (threadIdx.x % kWarpSize == 0) {
    ofWarps[threadIdx.x / kWarpSize] = moments;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < kWarps; ++warp) {
      moments.Merge(ofWarps[warp]);
    }
    *sum = moments;
  }
}

template <class Gradient, bool kList>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce<Gradient, kList>)
    MomentsKernel(const SumMomentsByShortcut<Gradient> op, int rowsPerStrip, Moments* partials) {
  const Index3& shape = op.points.shape;
  const std::int64_t strip = std::int64_t{blockIdx.x} * kWarps + threadIdx.x / kWarpSize;
  const std::int64_t across = DivideUp(shape[0], kWarpSize);
  Index3 cell{strip / shape[2] % across * kWarpSize + threadIdx.x % kWarpSize, strip / shape[2] / across * rowsPerStrip,
              strip % shape[2]};
  const int rows = cell[0] < shape[0] ? static_cast<int>(std::min<std::int64_t>(rowsPerStrip, shape[1] - cell[1])) : 0;
  Moments moments;
  bool doubted = false;
  Vec3 at = ToVec3(cell);
  double factor = rows > 0 ? op.FactorAt(cell) : 0;
  for (int row = 0; row < rows; ++row, ++cell[1], ++at[1]) {
    const double next = row + 1 < rows ? op.FactorAt({cell[0], cell[1] + 1, cell[2]}) : 0;
    if (factor != 0 && kList) {
      const Vec3 point = op.points.Coordinates(cell);
      moments.Add(factor * op.GradientAt(point, doubted), point);
    } else if (factor != 0) {
      const Vec3 force = factor * op.GradientAt(at, doubted);
      moments.sums[1] = moments.sums[1] + at[1] * force;
      moments.sums[3] = moments.sums[3] + force;
    }
    factor = next;
  }
  if (!kList) {  // A column of a grid has one x and one z, which spares the loop twelve registers.
    moments.sums[0] = at[0] * moments.sums[3];
    moments.sums[2] = at[2] * moments.sums[3];
  }
  moments.doubted = doubted;
  SumBlock(moments, partials + blockIdx.x);
}

__global__ void __launch_bounds__(kThreads) GatherKernel(const Moments* partials, unsigned count, Moments* sums) {
  Moments moments;
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    moments.Merge(partials[i]);
  }
  SumBlock(moments, sums + blockIdx.x);
}

}  // namespace

template <class Gradient>
Moments ReduceMoments(const Cuda& cuda, const SumMomentsByShortcut<Gradient>& op) {
  constexpr int kMostSums = 32;
  const Index3& shape = op.points.shape;
  const auto rowsPerStrip =
      static_cast<int>(std::clamp<std::int64_t>(op.points.count / (16 * kThreads * cuda.multiprocessors), 1, 16));
  const auto blocks = static_cast<unsigned>(
      DivideUp(DivideUp(shape[0], kWarpSize) * DivideUp(shape[1], rowsPerStrip) * shape[2], kWarps));
  Buffer<Moments> partials(cuda, blocks);
  Buffer<Moments> sums(cuda, std::min<std::int64_t>(DivideUp(blocks, kThreads), kMostSums));
  Launch(cuda, op.points.IsList() ? MomentsKernel<Gradient, true> : MomentsKernel<Gradient, false>, blocks, kThreads, 0,
         op, rowsPerStrip, partials.data());
  Launch(cuda, GatherKernel, static_cast<unsigned>(sums.size()), kThreads, 0, partials.data(), blocks, sums.data());
  Moments total;
  for (const Moments& sum : sums.ToVector()) {
    total.Merge(sum);
  }
  return total;
}

template Moments ReduceMoments(const Cuda&, const SumMomentsByShortcut<SmoothedGradient>&);
template Moments ReduceMoments(const Cuda&, const SumMomentsByShortcut<CentralGradient<float>>&);
template Moments ReduceMoments(const Cuda&, const SumMomentsByShortcut<CentralGradient<double>>&);

}  // namespace cudafilters::metrics
