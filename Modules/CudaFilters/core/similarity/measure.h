#pragma once

#include <memory>

#include "core/similarity/force_kernels.h"
#include "core/similarity/metric.h"
#include "core/similarity/pose_sums.h"

/// In place of `CUDAFILTERS_HD`, for a team's function that the host should vectorise.
#if defined(__CUDACC__)
#define CUDAFILTERS_HOT_TEAM CUDAFILTERS_HD
#else
#define CUDAFILTERS_HOT_TEAM CUDAFILTERS_SIMD
#endif

namespace cudafilters {

// A measure has a face for each kind of stage. The faces are virtual on the host only, so their kernels stay fused.
// Intensities lie between 0 and 1, and a voxel that is NaN is left out. What an input refers to has to outlive the
// object that is made from it.

/// How each image's intensities are brought between 0 and 1.
enum class Intensities { Equalized, OwnRange, SharedRange };

struct MeasureTraits {
  Intensities intensities = Intensities::OwnRange;
  /// It compares neighbourhoods, so it reads the probe's voxels rather than its samples.
  bool local = false;
  double unrelatedCost = 0;  ///< The cost of two images that have nothing in common.
  bool searches = false;     ///< It has a cost for displacements.
};

/// Two images under some poses.
struct PoseInput {
  Comparison comparison;  ///< Its placements may change between passes.
  ParzenGrid grid;
  const Volume& probe;  ///< What the samples were drawn from.
  Affine indexToFrame;  ///< From the probe's voxels to the samples' frame.
};

/// A measure under a batch of poses. Its passes only queue work, and their results stay on the executor.
class PoseCost {
 public:
  virtual ~PoseCost() = default;

  virtual void ComputeMatches() = 0;
  /// Follows `ComputeMatches` for the same placements.
  virtual void ComputeGradients() = 0;
  /// The Parzen joint histogram of each pose in samples, if the measure has one.
  virtual std::vector<double> Histograms() const { return {}; }

  const Buffer<Match>& matches() const { return matches_; }
  const Buffer<double>& partialGradients() const { return partials_; }
  GradientReader gradients() const { return {partials_.data(), parts_}; }

 protected:
  /// Makes room for the results of `poses` poses, each in `parts` partial sums.
  void Reserve(const Executor& executor, int poses, int parts);
  /// The same, for what `SumTerms` leaves.
  void Reserve(const Executor& executor, const Comparison& comparison);

  int parts_ = 0;
  Buffer<Match> matches_;
  Buffer<double> partials_;
};

/// Two images on one grid. The second changes as the field that warps it does.
struct WarpedPair {
  const Volume& fixed;
  const Volume& warped;
};

/// A measure under a displacement field.
class FieldForce {
 public:
  virtual ~FieldForce() = default;

  /// `scratch` is a field on the same grid.
  virtual void AddTo(const ForceSink& sink, Field& scratch) = 0;
  /// The cost at the last `AddTo`. It waits for the executor.
  virtual double Cost() const = 0;
};

/// Whole-voxel displacements of up to `kReach` along each axis, x fastest.
struct Displacements {
  static constexpr int kReach = 4;
  static constexpr int kSide = 2 * kReach + 1;
  static constexpr int kCount = kSide * kSide * kSide;

  CUDAFILTERS_HD static Int3 At(int label) {
    return {label % kSide - kReach, label / kSide % kSide - kReach, label / (kSide * kSide) - kReach};
  }
};

/// A measure under each of the `Displacements`, for the blocks into which a grid is cut evenly.
class DisplacementCost {
 public:
  virtual ~DisplacementCost() = default;

  /// Adds `weight` times the mean over each block's voxels to `costs[block][label]`. With `backwards` the two images
  /// swap roles.
  virtual void AddTo(float* costs, float weight, const Index3& blocks, bool backwards) const = 0;
};

class SimilarityMeasure {
 public:
  virtual ~SimilarityMeasure() = default;

  virtual MeasureTraits traits() const = 0;
  virtual std::unique_ptr<PoseCost> ForPoses(const Executor& executor, const PoseInput& input) const = 0;
  virtual std::unique_ptr<FieldForce> ForField(const Executor& executor, const WarpedPair& pair) const = 0;
  /// Only if the traits say that it `searches`. It takes the images as they are now.
  virtual std::unique_ptr<DisplacementCost> ForDisplacements(const Executor& /*executor*/,
                                                             const WarpedPair& /*pair*/) const {
    return nullptr;
  }
};

/// `Auto` gives mutual information.
const SimilarityMeasure& MeasureFor(Metric metric);

}  // namespace cudafilters
