#pragma once

#include <numeric>

#include "Examples/Pipelines/pipelines.h"

namespace pipelines {

/// The mean distance between where two transforms send the voxels of `fixed` that are brighter than its mean. On a
/// large image it takes about 50,000 of them.
inline double MeanDistance(const Image& fixed, const Transform& a, const Transform& b) {
  const float* voxels = fixed.GetBufferPointer();
  const auto count = static_cast<itk::OffsetValueType>(fixed.GetBufferedRegion().GetNumberOfPixels());
  const double mean = std::accumulate(voxels, voxels + count, 0.0) / static_cast<double>(count);
  double sum = 0;
  double points = 0;
  for (itk::OffsetValueType offset = 0; offset < count; offset += count / 150000 | 1) {
    if (voxels[offset] > mean) {
      Image::PointType point;
      fixed.TransformIndexToPhysicalPoint(fixed.ComputeIndex(offset), point);
      sum += a.TransformPoint(point).EuclideanDistanceTo(b.TransformPoint(point));
      ++points;
    }
  }
  return sum / points;
}

}  // namespace pipelines
