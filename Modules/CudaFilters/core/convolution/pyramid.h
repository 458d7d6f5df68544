#pragma once

#include <algorithm>
#include <vector>

#include "core/image/volume.h"

namespace cudafilters {

/// The smallest spacing along the axes that have more than one voxel.
double FinestSpacing(const Geometry& geometry);
/// The physical length of each axis, or 0 if it has one voxel.
Vec3 SidesOf(const Geometry& geometry);
double LongestSide(const Geometry& geometry);

/// The side of the cubes that cut a box into `count` cells. A side shorter than that counts as one cell.
double CellSizeFor(const Vec3& sides, double count);

/// For each axis, how far a step or a kernel reaches in its voxels: 1 along the finest, less along a coarser one, and 0
/// along an axis of one voxel.
Vec3 AxisScales(const Geometry& grid);

/// Their squares: the finest spacing in voxels of each axis.
Vec3 AxisRatios(const Geometry& grid);

/// The grid of a pyramid level: the same field of view, with voxels of about `cell` in physical units. An axis is never
/// refined, so thick slices stay as they are until the cell outgrows them, and it keeps 4 voxels if it had them.
Geometry LevelGeometry(const Geometry& geometry, double cell);

/// Smooths a volume with a Gaussian and samples it on its `LevelGeometry`. A voxel is taken to be blurred by half its
/// spacing already, and the result is blurred by half of its own. NaN voxels and those beyond the edge carry no weight;
/// an output voxel that has almost none left is NaN.
Volume Coarsen(const Executor& executor, const Volume& volume, double cell);

/// The levels for `cells`, which descend. Each is made from the next finer one.
std::vector<Volume> GaussianPyramid(const Executor& executor, Volume volume, const std::vector<double>& cells);

/// One separable pass of `Coarsen`.
struct CoarsenVoxel {
  static constexpr float kLeastWeight = 0.25F;

  const float* input;
  Index3 inputStrides;  ///< 0 along the axis of the pass.
  std::int64_t tapStride;
  int axis;
  int taps;
  const std::int64_t* firstTaps;  ///< For each output position.
  const float* weights;           ///< `taps` for each output position, with a sum of 1.
  float* output;
  Index3 outputStrides;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int64_t position = axis == 0 ? voxel[0] : axis == 1 ? voxel[1] : voxel[2];
    const float* line = input + Offset(voxel, inputStrides) + firstTaps[position] * tapStride;
    float sum = 0;
    float total = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const float value = line[tap * tapStride];
      if (!std::isnan(value)) {
        sum += weights[position * taps + tap] * value;
        total += weights[position * taps + tap];
      }
    }
    output[Offset(voxel, outputStrides)] = total >= kLeastWeight ? sum / total : kNaN;
  }
};

}  // namespace cudafilters
