#pragma once

#include "core/base/quasi_random.h"
#include "core/histogram/samples.h"

namespace cudafilters {

/// Visits a run of lattice cells. It runs twice: to count the run's samples, and then to store them at its offset.
struct SampleRun {
  static constexpr std::int64_t kLength = 16;

  const float* voxels;
  Index3 size;
  SampleLattice lattice;
  Affine indexToFrame;
  std::uint8_t* counts;
  const std::int64_t* offsets = nullptr;
  BasicSampleSpan<float> output{};

  CUDAFILTERS_HD void operator()(std::int64_t run) const {
    const Vec3 cells = ToVec3(lattice.cells);
    const Vec3 box = lattice.last - lattice.first;
    const Mat3 cellSize = Diagonal({{box[0] / cells[0], box[1] / cells[1], box[2] / cells[2]}});
    int found = 0;
    for (std::int64_t cell = run * kLength; cell < std::min((run + 1) * kLength, Product(lattice.cells)); ++cell) {
      const Vec3 within = lattice.jitter ? HashedPoint(cell) : Vec3{{0.5, 0.5, 0.5}};
      const Vec3 index = lattice.first + cellSize * (ToVec3(IndexAt(cell, lattice.cells)) + within);
      const auto value = InterpolateLinear<float>(voxels, size, DenseStrides(size), index);
      if (std::isnan(value)) {
        continue;
      }
      if (offsets != nullptr) {
        const Vec3 point = indexToFrame(index);
        const std::int64_t at = offsets[run] + found;
        output.x[at] = static_cast<float>(point[0]);
        output.y[at] = static_cast<float>(point[1]);
        output.z[at] = static_cast<float>(point[2]);
        output.value[at] = value;
      }
      ++found;
    }
    counts[run] = static_cast<std::uint8_t>(found);
  }
};

}  // namespace cudafilters
