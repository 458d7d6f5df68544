#include "core/base/cuda/runtime.cuh"
#include "core/memory/buffer.h"
#include "core/resampling/affine_runs.h"

namespace cudafilters::resampling {
namespace {

constexpr int kThreads = 256;
constexpr std::int64_t kMaxBlocks = 65535;

// Each thread fills one run along the last axis, so that a warp stores to neighbouring voxels.
template <class Axis, int kDimension, int kLength>
__global__ void __launch_bounds__(kThreads)
    AffineKernel(const AffineRuns<Axis, kDimension, kLength> runs, const uint3 firstBlock, int* gaps) {
  const AffineJob& job = runs.job;
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = ((firstBlock.y + blockIdx.y) * blockDim.y + threadIdx.y) * (kDimension == 2 ? kLength : 1);
  const unsigned z = ((firstBlock.z + blockIdx.z) * blockDim.z + threadIdx.z) * kLength;
  if (x >= job.size[0] || y >= job.size[1] || z >= job.size[2]) {
    return;
  }
  const auto count =
      static_cast<int>(std::min<std::int64_t>(+kLength, job.size[kDimension - 1] - (kDimension == 2 ? y : z)));
  if (runs({{static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)}},
           job.output + Offset({x, y, z}, job.strides), count)) {
    *gaps = 1;
  }
}

template <class Axis, int kDimension, int kLength>
void Fill(const Cuda& cuda, const AffineJob& job, dim3 block, int* gaps) {
  const AffineRuns<Axis, kDimension, kLength> runs(job, kDimension - 1);
  Index3 span{block.x, block.y, block.z};
  span[kDimension - 1] *= kLength;
  const Index3 blocks{DivideUp(job.size[0], span[0]), DivideUp(job.size[1], span[1]), DivideUp(job.size[2], span[2])};
  for (unsigned z = 0; z < blocks[2]; z += kMaxBlocks) {
    for (unsigned y = 0; y < blocks[1]; y += kMaxBlocks) {
      const dim3 grid(blocks[0], std::min(kMaxBlocks, blocks[1] - y), std::min(kMaxBlocks, blocks[2] - z));
      Launch(cuda, AffineKernel<Axis, kDimension, kLength>, grid, block, 0, runs, uint3{0, y, z}, gaps);
    }
  }
}

}  // namespace

bool SampleAffine(const Cuda& cuda, const AffineJob& job) {
  Buffer<int> gaps(cuda, 1);
  gaps.Zero();
  if (job.dimension == 2) {
    (job.cubic ? Fill<CubicAxis, 2, 4> : Fill<LinearAxis, 2, 8>)(cuda, job, {32, 8, 1}, gaps.data());
  } else {
    (job.cubic ? Fill<CubicAxis, 3, 4> : Fill<LinearAxis, 3, 8>)(cuda, job, {32, 8, 1}, gaps.data());
  }
  return gaps.ToVector()[0] != 0;
}

}  // namespace cudafilters::resampling
