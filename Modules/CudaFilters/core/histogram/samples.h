#pragma once

#include "core/image/interpolation.h"
#include "core/image/volume.h"

namespace cudafilters {

/// Points of one image with its values there, an array for each coordinate.
template <class Float>
struct BasicSampleSpan {
  Float* x;
  Float* y;
  Float* z;
  Float* value;
  std::int64_t count;
};

using SampleSpan = BasicSampleSpan<const float>;

/// Where to sample a volume: one point in each cell of a box, in scan order, less those at voxels that are left out.
struct SampleLattice {
  Vec3 first;  ///< With `last`, the box in continuous indices.
  Vec3 last;
  Index3 cells;
  bool
      jitter;  ///< A pseudo-random point of the cell instead of its centre. It keeps voxel grids from biasing a metric.

  /// The centre of every voxel.
  static SampleLattice Dense(const Index3& size) {
    return {{{-0.5, -0.5, -0.5}}, ToVec3(size) - Vec3{{0.5, 0.5, 0.5}}, size, false};
  }
};

class Samples {
 public:
  Samples() = default;
  /// `indexToFrame` gives the stored coordinates. They are floats, so the frame should be centred on the samples.
  Samples(const Executor& executor, const Volume& volume, const SampleLattice& lattice, const Affine& indexToFrame);

  std::int64_t count() const { return count_; }
  SampleSpan span() const { return Span(arrays_.data()); }

 private:
  template <class Float>
  BasicSampleSpan<Float> Span(Float* base) const {
    return {base, base + count_, base + 2 * count_, base + 3 * count_, count_};
  }

  std::int64_t count_ = 0;
  Buffer<float> arrays_;
};

/// One pose under trial: the map from the samples' frame to a continuous index of the other image.
struct Placement {
  Placement() = default;
  CUDAFILTERS_HD explicit Placement(const Affine& map) : active(true) {
    for (int row = 0; row < 3; ++row) {
      rows[row] = {static_cast<float>(map.linear[row][0]), static_cast<float>(map.linear[row][1]),
                   static_cast<float>(map.linear[row][2]), static_cast<float>(map.offset[row])};
    }
  }

  CUDAFILTERS_HD ValueAndSlope Interpolate(const VolumeView& volume, float x, float y, float z) const {
    const auto along = [&](int r) { return rows[r][3] + rows[r][0] * x + rows[r][1] * y + rows[r][2] * z; };
    return InterpolateWithSlope(volume, along(0), along(1), along(2));
  }

  std::array<std::array<float, 4>, 3> rows{};
  bool active = false;  ///< Kernels skip a placement that is not active.
};

/// The input of the kernels that compare two images under many poses at once.
struct Comparison {
  SampleSpan samples;
  VolumeView volume;
  const Placement* placements;
  int poses;
};

}  // namespace cudafilters
