#include "core/resampling/affine_runs.h"

#include <atomic>
#include <optional>

#include "core/base/host/flush_to_zero.h"
#include "core/base/host/parallel_for.h"

namespace cudafilters::resampling {
namespace {

template <class Axis, int kDimension, int kLength>
CUDAFILTERS_SIMD bool FillRows(const AffineRuns<Axis, kDimension, kLength> runs, std::int64_t first, std::int64_t end) {
  const AffineJob& job = runs.job;
  bool gaps = false;
  for (std::int64_t row = first; row < end; ++row) {
    for (Index3 voxel{0, row % job.size[1], row / job.size[1]}; voxel[0] < job.size[0]; voxel[0] += kLength) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kLength, job.size[0] - voxel[0]));
      gaps |= runs(ToVec3(voxel), job.output + Offset(voxel, job.strides), count);
    }
  }
  return gaps;
}

template <class Axis, int kDimension>
bool Fill(const Host& host, const AffineJob& job) {
  const AffineRuns<Axis, kDimension, 8> runs(job, 0);
  const std::int64_t rows = job.size[1] * job.size[2];
  const std::int64_t perTask = DivideUp(16384, job.size[0]);
  std::atomic<bool> gaps{false};
  ParallelFor(host, DivideUp(rows, perTask), [&](std::int64_t task) {
    std::optional<FlushToZero> flush;
    if (job.cubic) {
      flush.emplace();
    }
    if (FillRows(runs, task * perTask, std::min(rows, (task + 1) * perTask))) {
      gaps = true;
    }
  });
  return gaps;
}

}  // namespace

bool SampleAffine(const Host& host, const AffineJob& job) {
  if (job.dimension == 2) {
    return job.cubic ? Fill<CubicAxis, 2>(host, job) : Fill<LinearAxis, 2>(host, job);
  }
  return job.cubic ? Fill<CubicAxis, 3>(host, job) : Fill<LinearAxis, 3>(host, job);
}

}  // namespace cudafilters::resampling
