#pragma once

#include "core/registration/local_correlation.h"
#include "core/registration/metric_batch.h"

namespace cudafilters {

/// Samples a moving image where a displacement and then the affine map take a voxel of the fixed grid.
struct Warp {
  VolumeView moving;
  Placement placement;
  float* warped;
  Int3 size;

  CUDAFILTERS_HD void operator()(const Int3& voxel, const Float3& displacement) const {
    const Float3 at = ToFloat3(voxel) + displacement;
    warped[DenseOffset(voxel, size)] = placement.Interpolate(moving, at.x, at.y, at.z).value;
  }
};

struct WarpByField {
  Warp warp;
  FieldView field;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const { warp(ToInt3(voxel), field.At(ToInt3(voxel))); }
};

/// Turns the derivative of a cost by a warped value into a force: minus its derivative by the voxel's position.
struct AddForce {
  const float* warped;
  float weight;
  MutableFieldView forces;

  CUDAFILTERS_HD void operator()(const Int3& voxel, float slope) const {
    const Int3& size = forces.size;
    const std::int32_t offset = DenseOffset(voxel, size);
    const auto along = [&](int axis, std::int32_t stride) {
      const float rise = warped[offset + (voxel[axis] + 1 < size[axis] ? stride : 0)] -
                         warped[offset - (voxel[axis] > 0 ? stride : 0)];
      return std::isnan(rise) ? 0 : rise;
    };
    const Float3 force = (-0.5F * weight * slope) * Float3{along(0, 1), along(1, size[0]), along(2, size[0] * size[1])};
    forces.Set(voxel, force + forces.At(offset));
  }
};

/// The force of a metric that has one histogram, or one set of moments, for the whole image.
struct AddGlobalForce {
  const float* fixed;
  Metric metric;
  ParzenGrid grid;
  const float* slopes;
  const Match* match;
  AddForce add;

  /// Converts the slope of a mean cost to that of one voxel's log-likelihood, so that all metrics pull alike.
  CUDAFILTERS_HD float Scale() const {
    constexpr float kLeastResidual = 1e-3F;
    const auto cost = static_cast<float>(match->cost);
    const float residual = std::max(metric == Metric::MeanSquares ? cost : 1 + cost, kLeastResidual);
    const float entropy = metric == Metric::NormalizedMutualInformation ? static_cast<float>(match->jointEntropy) : 1;
    return static_cast<float>(match->points) * (UsesHistogram(metric) ? entropy : 0.5F / residual);
  }

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    const float f = fixed[DenseOffset(voxel, add.forces.size)];
    const float w = add.warped[DenseOffset(voxel, add.forces.size)];
    const float slope =
        UsesHistogram(metric) ? grid.WindowAt(f, w).Slope(slopes) : slopes[0] * f + slopes[1] * w + slopes[2];
    add(voxel, std::isnan(f + w) ? 0 : Scale() * slope);
  }
};

struct SumCorrelations {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      count += other.count;
      sum += other.sum;
      squares += other.squares;
      signedSquares += other.signedSquares;
    }

    double count = 0;
    double sum = 0;
    double squares = 0;
    double signedSquares = 0;
  };

  LocalPair pair;
  const float* correlations;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), pair.size);
    const float r = correlations[offset];
    result.Merge({pair.Valid(offset) ? 1.0 : 0.0, r, r * r, r * std::abs(r)});
  }
};

}  // namespace cudafilters
