#pragma once

#include "core/histogram/samples.h"
#include "core/resampling/field.h"

namespace cudafilters {

/// Brightens each of two images, whose intensities lie between 0 and 1, wherever it is smoothly darker than the other
/// under `linear`. A local measure ignores such a factor, except that it takes faint detail for noise.
void MatchShading(const Executor& executor, Volume& fixed, Volume& moving, const Affine& linear, double magnification);

struct BrightenVoxel {
  VolumeView gains;
  Placement toGains;
  Int3 size;
  float* voxels;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const Float3 at = toGains(ToFloat3(voxel));
    const auto within = [&](float coordinate, int axis) {
      return std::min(std::max(coordinate, 0.0F), static_cast<float>(gains.size[axis] - 1));
    };
    voxels[DenseOffset(ToInt3(voxel), size)] *=
        InterpolateWithSlope(gains, within(at.x, 0), within(at.y, 1), within(at.z, 2)).value;
  }
};

}  // namespace cudafilters
