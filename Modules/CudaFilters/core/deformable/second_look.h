#pragma once

#include "core/deformable/search.h"
#include "core/deformable/voxels.h"

namespace cudafilters {

/// Lets a search go on from a finished warp, and measures where that leads. A warp that is right gains nothing by it.
/// `voxels` is the fixed image's spacing.
SecondLook TakeSecondLook(Problem& problem, const Estimate& estimate, const Search& search, const Vec3& voxels);

/// Sums the distance between two fields over the tissue that both images show.
struct SumGap {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      count += other.count;
      length += other.length;
      voxels += other.voxels;
    }

    double count = 0;
    double length = 0;
    double voxels = 0;
  };

  const float* fixed;
  const float* warped;
  FieldView first;
  FieldView second;
  Float3 spacing;      ///< The fields'.
  Float3 fixedVoxels;  ///< The same in voxels of the fixed image.

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), first.size);
    if (IsSharedTissue(fixed[offset], warped[offset])) {
      const Float3 gap = second.At(offset) - first.At(offset);
      result.Merge({1, Length(Scaled(gap, spacing)), Length(Scaled(gap, fixedVoxels))});
    }
  }
};

}  // namespace cudafilters
