#pragma once

#include "core/registration/local_correlation.h"
#include "core/registration/metric_batch.h"

namespace cudafilters {

/// A local metric under one pose, over every voxel of the probe.
class LocalBatch final : public Batch {
 public:
  /// The two volumes and `placement`, which may change between passes, have to outlive the batch.
  LocalBatch(const Executor& executor, const Volume& probe, const Affine& indexToFrame, const VolumeView& target,
             const Placement* placement, Metric metric);

  void ComputeMatches() override;
  void ComputeGradients() override;

 private:
  template <class Visit>
  void WithWindow(const Visit& visit) const;

  const Executor& executor_;
  Metric metric_;
  Field points_;  ///< Each voxel's place in the frame, or NaN if it is left out.
  Volume warped_;
  Volume values_;  ///< Correlations after the first pass, and slopes after the second.
  Field coefficients_;
  Buffer<float> weights_;
  Comparison comparison_;
  LocalPair pair_;
};

struct PlaceVoxel {
  const float* probe;
  Affine indexToFrame;
  MutableFieldView points;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const bool usable = !std::isnan(probe[DenseOffset(ToInt3(voxel), points.size)]);
    points.Set(ToInt3(voxel), usable ? ToFloat3(indexToFrame(ToVec3(voxel))) : Float3{kNaN, kNaN, kNaN});
  }
};

struct WarpPoint {
  FieldView points;
  VolumeView target;
  const Placement* placement;
  float* warped;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), points.size);
    warped[offset] = placement->Interpolate(target, points.x[offset], points.y[offset], points.z[offset]).value;
  }
};

struct StoreSlope {
  float* slopes;
  Int3 size;

  CUDAFILTERS_HD void operator()(const Int3& voxel, float slope) const { slopes[DenseOffset(voxel, size)] = slope; }
};

/// Turns the moments of the correlations into a `Match`, and into the weights that make the gradient one of a mean.
struct SummarizeCorrelations {
  const double* partials;
  int parts;
  float* weights;
  Match* match;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    constexpr double kCentre = MomentTerms::kCentre;
    const auto sums = TotalOf<MomentTerms::kCount>(team, partials, parts, pose);
    if (team.rank == 0) {
      const double n = std::max(sums[0], 1.0);
      *match = {-(sums[3] + 2 * kCentre * sums[1] + kCentre * kCentre * sums[0]) / n, sums[0]};
      weights[0] = static_cast<float>(1 / n);
    }
  }
};

}  // namespace cudafilters
