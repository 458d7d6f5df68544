#pragma once

#include "core/image/resident_image.h"
#include "core/resampling/interpolation.h"
#include "core/resampling/resample.h"

namespace cudafilters {

/// `Resample` for images that are already on the executor. The caller delivers the output.
void Resample(const Executor& executor, const ResidentImage& input, const ResidentOutput& output,
              const ResampleSettings& settings);

template <class T>
struct ResampleVoxel {
  const T* input;
  Index3 size;
  Index3 strides;
  Affine outputToInputIndex;
  Interpolation interpolation;
  double fill;
  MutablePixels output;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;
    const Vec3 index = outputToInputIndex(ToVec3(voxel));
    if (!IsInside(index, size)) {
      output.Store(voxel, fill);
    } else if (interpolation == Interpolation::Nearest) {
      output.Store(voxel, input[Offset(NearestVoxel(index, size), strides)]);
    } else {
      output.Store(voxel, InterpolateLinear<Real>(input, size, strides, index));
    }
  }
};

}  // namespace cudafilters
