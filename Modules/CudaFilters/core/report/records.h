#pragma once

#include <optional>

#include "core/image/geometry.h"
#include "core/pose/model.h"
#include "core/report/verdict.h"
#include "core/similarity/metric.h"

namespace cudafilters {

/// One step of a registration's plan.
struct PlanStep {
  std::string stage;
  TransformModel transform = TransformModel::Rigid;
  std::vector<Metric> metrics;
};

/// One run of the optimiser.
struct StageRecord {
  TransformModel transform = TransformModel::Rigid;
  Metric metric = Metric::Auto;
  double cell = 0;  ///< The voxel size of the pyramid level, in physical units.
  std::int64_t samples = 0;
  int candidates = 0;  ///< Poses that were refined side by side.
  double seconds = 0;
  std::vector<double> costs;  ///< The chosen pose's cost at each iteration, or at every tenth of a deformation.
  bool converged = false;
};

/// What the verdict rests on. Documentation/verdict.md defines each figure and gives its limit.
struct Evidence {
  double overlap = 0;
  double sharedInformation = 0;
  double meanDrop = 0;
  double leastDrop = 0;
  double rivalRatio = 0;
  double rivalDistance = 0;
  double distortion = 1;
  double structure = 0;
  double structureRivalRatio = 0;
  double mirrorRatio = 0;
  double scaleRatio = 0;
};

using Verdict = BasicVerdict<Evidence>;

struct ChannelSummary {
  Metric metric;
  double weight;
  std::optional<double> likeness;  ///< Of the two contrasts, from -1 to 1, if the choice of metric rested on it.
};

/// What a fresh search makes of a finished warp. Documentation/verdict.md gives the limits.
struct SecondLook {
  double agreement = 0;         ///< Of the images' details under the warp,
  double rivalAgreement = 0;    ///< and under the one that the search finds from it.
  double coarseAgreement = 0;   ///< The first on the second level, which in a volume is the last.
  double distance = 0;          ///< Between the two warps, on average in tissue.
  double distanceInVoxels = 0;  ///< Of the fixed image.
};

/// How a deformation was found, and how well it behaves. Lengths are physical, and "tissue" is the fixed image where it
/// is brighter than its mean.
struct DeformationSummary {
  std::vector<ChannelSummary> channels;  ///< The main pair first.
  Geometry grid;                         ///< Of the field, or of the B-spline's control points.
  Geometry inverseGrid;
  double meanDisplacement = 0;  ///< In tissue, beyond the affine map.
  double largestDisplacement = 0;
  /// Determinants by central differences, without the affine map's. The range and the share cover the whole field.
  double leastJacobian = 1;
  double largestJacobian = 1;
  double logJacobianSpread = 0;  ///< The standard deviation in tissue.
  double foldedShare = 0;
  /// How far from its start a point of tissue ends, after the transform and then the inverse.
  double meanInverseError = 0;
  double largestInverseError = 0;
  double meanInverseErrorInVoxels = 0;  ///< Of the fixed image.
  SecondLook secondLook;
};

}  // namespace cudafilters
