#pragma once

#include "core/deformable/voxels.h"

namespace cudafilters {

/// Brightens each of two images, whose intensities lie between 0 and 1, wherever it is smoothly darker than the other
/// under `linear`. A local measure ignores such a factor, except that it takes faint detail for noise.
void MatchShading(const Executor& executor, Volume& fixed, Volume& moving, const Affine& linear, double magnification);

struct BrightenVoxel {
  Extended gains;
  Int3 size;
  float* voxels;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    voxels[DenseOffset(ToInt3(voxel), size)] *= gains(voxel);
  }
};

}  // namespace cudafilters
