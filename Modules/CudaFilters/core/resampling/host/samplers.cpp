#include "core/resampling/samplers.h"

#include "core/base/host/parallel_for.h"

namespace cudafilters::resampling {
namespace {

// A texture unit keeps 8 bits of each coordinate's fraction.
struct ImitatedTexture {
  void operator()(const Job& job, const Vec3& index, std::int64_t at) const {
    Vec3 rounded;
    for (int axis = 0; axis < 3; ++axis) {
      rounded[axis] = std::floor(index[axis] * 256 + 0.5) / 256 - job.locator.target.start[axis];
    }
    job.Store(at, VisitPixelType(job.input.type, [&](auto zero) {
                return InterpolateLinear<float>(static_cast<const decltype(zero)*>(job.input.data),
                                                job.locator.target.size, job.input.strides, rounded);
              }));
  }
};

}  // namespace

template <class Sampler>
void SampleAll(const Host& host, const Job& job, const Sampler& sampler) {
  constexpr std::int64_t kPerTask = 4096;
  const std::int64_t voxels = Product(job.size);
  ParallelFor(host, DivideUp(voxels, kPerTask), [&](std::int64_t task) {
    const Job copy = job;  // So that the compiler knows that no store changes it.
    const std::int64_t end = std::min(voxels, (task + 1) * kPerTask);
    for (std::int64_t offset = task * kPerTask; offset < end;) {
      const Index3 voxel = IndexAt(offset, job.size);
      const std::int64_t count = std::min(end - offset, job.size[0] - voxel[0]);
      SampleRow(copy, sampler, voxel, voxel[0] + count, 1);
      offset += count;
    }
  });
}

template void SampleAll(const Host&, const Job&, const NearestSampler&);
template void SampleAll(const Host&, const Job&, const LinearSampler&);
template void SampleAll(const Host&, const Job&, const SplineSampler<float>&);
template void SampleAll(const Host&, const Job&, const SplineSampler<double>&);
template void SampleAll(const Host&, const Job&, const SincSampler&);
template void SampleAll(const Host&, const Job&, const LabelSampler&);

void SampleByTexture(const Host& host, const Job& job) {
  SampleAll(host, job, ImitatedTexture{});
}

}  // namespace cudafilters::resampling
