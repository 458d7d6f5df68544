#pragma once

#include "core/deformable/folds.h"
#include "core/deformable/voxels.h"
#include "core/report/records.h"

namespace cudafilters {

struct SumDisplacements {
  using Result = Mean;

  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    result.Merge({Length(field.At(ToInt3(voxel))), 1});
  }
};

struct MeasureJacobians {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      least = std::min(least, other.least);
      largest = std::max(largest, other.largest);
      folded += other.folded;
    }

    float least = std::numeric_limits<float>::infinity();
    float largest = -std::numeric_limits<float>::infinity();
    std::int64_t folded = 0;
  };

  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const float jacobian = VoxelEdges(field, ToInt3(voxel)).Jacobian();
    result.Merge({jacobian, jacobian, jacobian > 0 ? 0 : 1});
  }
};

/// Visits the voxels of an image that are brighter than `threshold`, and measures a field and its inverse there.
struct MeasureTissue {
  enum Sum { kCount, kValue, kShift, kLog, kSquaredLog, kError, kErrorInVoxels, kSums };

  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      for (int sum = 0; sum < kSums; ++sum) {
        sums[sum] += other.sums[sum];
      }
      largestShift = std::max(largestShift, other.largestShift);
      largestError = std::max(largestError, other.largestError);
    }

    std::array<double, kSums> sums{};
    float largestShift = 0;
    float largestError = 0;
  };

  VolumeView image;
  float threshold;
  Float3 first;  ///< With `step`, the image's grid in the field's voxels.
  Float3 step;
  Float3 spacing;      ///< The field's.
  Float3 fixedVoxels;  ///< The same in voxels of the fixed image.
  FieldView field;
  FieldView inverse;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const float value = image.data[DenseOffset(ToInt3(voxel), image.size)];
    if (!(value > threshold)) {
      return;
    }
    const Float3 at = first + Scaled(ToFloat3(voxel), step);
    const Float3 shift = field.Interpolate(at).value;
    const Float3 error = shift + inverse.Interpolate(at + shift).value;
    const Int3 node{static_cast<int>(at.x + 0.5F), static_cast<int>(at.y + 0.5F), static_cast<int>(at.z + 0.5F)};
    const float log = std::log(std::max(VoxelEdges(field, node).Jacobian(), 1e-3F));
    const float moved = Length(Scaled(shift, spacing));
    const float missed = Length(Scaled(error, spacing));
    result.Merge({{1, value, moved, log, log * log, missed, Length(Scaled(error, fixedVoxels))}, moved, missed});
  }
};

/// Fills in the figures of a summary, but for its channels and grids. `fixed` lies within the grid of the two fields,
/// and `fixedSpacing` is that of the image from which it was made.
DeformationSummary MeasureQuality(const Executor& executor, const Volume& fixed, const Vec3& fixedSpacing,
                                  const Field& field, const Field& inverse);

/// Throws `InputError`, which `subject` opens, if a displacement is NaN or infinite.
void RequireFinite(const Executor& executor, const Field& field, const std::string& subject);

/// Adds the reasons to distrust a deformation.
void AddDoubts(const DeformationSummary& deformation, Verdict& verdict);

}  // namespace cudafilters
