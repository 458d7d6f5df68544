#pragma once

#include "core/similarity/measure.h"

namespace cudafilters {

/// −r², for Pearson's r of the two images' intensities.
std::shared_ptr<const SimilarityMeasure> MakeCorrelation();
/// The mean of (F − M)².
std::shared_ptr<const SimilarityMeasure> MakeMeanSquares();

/// Turns a pose's moments into its `Match` and the coefficients for `MomentGradientTerms`.
struct SummarizeMoments {
  const Placement* placements;
  bool correlation;
  const double* partials;
  int parts;
  float* coefficients;
  Match* matches;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    if (!placements[pose].active) {
      return;
    }
    const std::array<double, MomentTerms::kCount> sums = TotalOf<MomentTerms::kCount>(team, partials, parts, pose);
    if (team.rank != 0) {
      return;
    }
    const double n = std::max(sums[0], 1.0);
    Match match{sums[6] / n, sums[0]};
    Vec3 slope{{-2 / n, 2 / n, 0}};
    if (correlation) {
      const double ff = sums[3] - sums[1] * sums[1] / n;
      const double mm = sums[4] - sums[2] * sums[2] / n;
      const double fm = sums[5] - sums[1] * sums[2] / n;
      const bool flat = ff <= 1e-6 * sums[3] || mm <= 1e-6 * sums[4];
      match.cost = flat ? 0 : -fm * fm / (ff * mm);
      slope[0] = flat ? 0 : -2 * fm / (ff * mm);
      slope[1] = flat ? 0 : -2 * match.cost / mm;
      slope[2] = -slope[0] * (MomentTerms::kCentre + sums[1] / n) - slope[1] * (MomentTerms::kCentre + sums[2] / n);
    }
    for (int i = 0; i < MomentGradientTerms::kCoefficients; ++i) {
      coefficients[pose * MomentGradientTerms::kCoefficients + i] = static_cast<float>(slope[i]);
    }
    matches[pose] = match;
  }
};

struct MomentSlope {
  const float* coefficients;
  const Match* match;
  bool correlation;

  CUDAFILTERS_HD float operator()(float fixed, float warped) const {
    constexpr float kLeastResidual = 1e-3F;
    const auto cost = static_cast<float>(match->cost);
    const float residual = std::max(correlation ? 1 + cost : cost, kLeastResidual);
    return static_cast<float>(match->points) * (0.5F / residual) *
           (coefficients[0] * fixed + coefficients[1] * warped + coefficients[2]);
  }
};

}  // namespace cudafilters
