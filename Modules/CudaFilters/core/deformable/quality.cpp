#include "core/deformable/quality.h"

#include <iomanip>

#include "core/base/launch.h"

namespace cudafilters {

DeformationSummary MeasureQuality(const Executor& executor, const Volume& fixed, const Vec3& fixedSpacing,
                                  const Field& field, const Field& inverse) {
  DeformationSummary summary;
  const MeasureJacobians::Result jacobians = ReduceVoxels(executor, field.grid.size, MeasureJacobians{field.view()});
  summary.leastJacobian = jacobians.least;
  summary.largestJacobian = jacobians.largest;
  summary.foldedShare = static_cast<double>(jacobians.folded) / static_cast<double>(field.grid.Voxels());

  const Affine map = field.grid.PhysicalToIndex() * fixed.geometry.IndexToPhysical();
  MeasureTissue measure{VolumeView(fixed),
                        -1,
                        ToFloat3(map.offset),
                        ToFloat3(Vec3{{map.linear[0][0], map.linear[1][1], map.linear[2][2]}}),
                        ToFloat3(field.grid.spacing),
                        ToFloat3(Inverse(Diagonal(fixedSpacing)) * field.grid.spacing),
                        field.view(),
                        inverse.view()};
  MeasureTissue::Result tissue = ReduceVoxels(executor, fixed.geometry.size, measure);
  const auto mean = [&](MeasureTissue::Sum sum) {
    return tissue.sums[sum] / std::max(tissue.sums[MeasureTissue::kCount], 1.0);
  };
  measure.threshold = static_cast<float>(mean(MeasureTissue::kValue));
  tissue = ReduceVoxels(executor, fixed.geometry.size, measure);
  summary.meanDisplacement = mean(MeasureTissue::kShift);
  summary.largestDisplacement = tissue.largestShift;
  summary.logJacobianSpread =
      std::sqrt(std::max(mean(MeasureTissue::kSquaredLog) - std::pow(mean(MeasureTissue::kLog), 2), 0.0));
  summary.meanInverseError = mean(MeasureTissue::kError);
  summary.largestInverseError = tissue.largestError;
  summary.meanInverseErrorInVoxels = mean(MeasureTissue::kErrorInVoxels);
  return summary;
}

void RequireFinite(const Executor& executor, const Field& field, const std::string& subject) {
  if (!std::isfinite(ReduceVoxels(executor, field.grid.size, SumDisplacements{field.view()}).sum)) {
    throw InputError(subject + " has displacements that are not finite; write it again, with zeros in their place.");
  }
}

void AddDoubts(const DeformationSummary& deformation, Verdict& verdict) {
  constexpr double kMostInverseError = 0.5;
  constexpr double kMostRivalVoxels = 0.5;
  // Between subjects the search gains up to 0.03 on any smooth warp.
  constexpr double kClearGain = 0.04;
  constexpr double kLeastAgreement = 0.12;
  const SecondLook& look = deformation.secondLook;
  if (look.distanceInVoxels > kMostRivalVoxels && look.rivalAgreement > look.agreement + kClearGain) {
    verdict.doubts.push_back(
        Concat("a warp ", std::setprecision(2), look.distance, " mm away on average matches better in detail"));
  }
  if (look.coarseAgreement < kLeastAgreement) {
    verdict.doubts.emplace_back("few details agree even after the deformation");
  }
  if (deformation.foldedShare > 0) {
    verdict.doubts.emplace_back("the deformation folds, which a larger smoothness may cure");
  }
  if (deformation.meanInverseErrorInVoxels > kMostInverseError) {
    verdict.doubts.push_back(
        Concat("the inverse is ", std::setprecision(2), deformation.meanInverseError, " mm off on average"));
  }
}

}  // namespace cudafilters
