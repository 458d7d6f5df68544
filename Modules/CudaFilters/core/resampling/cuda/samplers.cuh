#pragma once

#include "core/base/cuda/runtime.cuh"
#include "core/resampling/samplers.h"

namespace cudafilters::resampling {

constexpr int kSegmentsPerBlock = 8;
constexpr int kSegmentVoxels = 256;

// A warp takes a segment of a row, and the warps of a block take the same segment of neighbouring rows.
template <class Sampler>
__global__ void __launch_bounds__(kWarpSize* kSegmentsPerBlock) SampleKernel(const Job job, const Sampler sampler) {
  const std::int64_t segment = std::int64_t{blockIdx.x} * kSegmentsPerBlock + threadIdx.y;
  const Index3 place = IndexAt(segment, {job.size[1], DivideUp(job.size[0], kSegmentVoxels), job.size[2]});
  if (place[2] < job.size[2]) {
    const std::int64_t x = place[1] * kSegmentVoxels;
    SampleRow(job, sampler, {x + threadIdx.x, place[0], place[2]}, std::min(x + kSegmentVoxels, job.size[0]),
              kWarpSize);
  }
}

template <class Sampler>
void SampleAll(const Cuda& cuda, const Job& job, const Sampler& sampler) {
  const std::int64_t segments = DivideUp(job.size[0], kSegmentVoxels) * job.size[1] * job.size[2];
  Launch(cuda, SampleKernel<Sampler>, static_cast<unsigned>(DivideUp(segments, kSegmentsPerBlock)),
         dim3(kWarpSize, kSegmentsPerBlock), 0, job, sampler);
}

}  // namespace cudafilters::resampling
