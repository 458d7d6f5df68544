#pragma once

#include "core/histogram/samples.h"
#include "core/resampling/field.h"

// What several of the deformation's kernels need. Intensities lie between 0 and 1, and NaN is left out.

namespace cudafilters {

constexpr float kBrightestAir = 0.15F;

CUDAFILTERS_HD bool IsSharedTissue(float fixed, float warped) {
  return fixed > kBrightestAir && !std::isnan(warped);
}

CUDAFILTERS_HD float Length(const Float3& v) {
  return std::sqrt(Dot(v, v));
}

/// The result of a reduction.
struct Mean {
  CUDAFILTERS_HD void Merge(const Mean& other) {
    sum += other.sum;
    count += other.count;
  }
  double Value() const { return sum / std::max(count, 1.0); }

  double sum = 0;
  double count = 0;
};

/// Samples a volume at the voxels of another grid. Beyond its own it goes on as at the nearest edge.
struct Extended {
  Extended(const Volume& volume, const Geometry& from, const Affine& map = {})
      : view(volume), place(volume.geometry.PhysicalToIndex() * map * from.IndexToPhysical()) {}

  CUDAFILTERS_HD float operator()(const Index3& voxel) const {
    const Float3 at = place(ToFloat3(voxel));
    const auto within = [&](float coordinate, int axis) {
      return std::min(std::max(coordinate, 0.0F), static_cast<float>(view.size[axis] - 1));
    };
    return InterpolateWithSlope(view, within(at.x, 0), within(at.y, 1), within(at.z, 2)).value;
  }

  VolumeView view;
  Placement place;
};

}  // namespace cudafilters
