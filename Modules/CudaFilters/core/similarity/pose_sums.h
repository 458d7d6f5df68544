#pragma once

#include "core/base/affine_entries.h"
#include "core/histogram/parzen.h"

// A measure of poses takes two passes over the samples. The first gathers a histogram or moments, from which follow the
// cost and the cost's derivative by each interpolated value. The second sums that derivative through the chain rule.

namespace cudafilters {

/// Rows of a 3×4 matrix, one after another.
constexpr int kAffineEntries = 12;

// A `Terms` functor gives one valid sample's share of `kCount` sums.

struct MomentTerms {
  static constexpr int kCount = 7;
  /// Values lie between 0 and 1, and moments about the middle lose less to rounding.
  static constexpr float kCentre = 0.5F;

  CUDAFILTERS_HD std::array<float, kCount> operator()(int /*pose*/, float /*x*/, float /*y*/, float /*z*/, float own,
                                                      const ValueAndSlope& other) const {
    const float f = own - kCentre;
    const float m = other.value - kCentre;
    return {1, f, m, f * f, m * m, f * m, (own - other.value) * (own - other.value)};
  }
};

CUDAFILTERS_HD std::array<float, kAffineEntries> ChainRule(float slope, float x, float y, float z,
                                                           const ValueAndSlope& other) {
  const float dx = slope * other.dx;
  const float dy = slope * other.dy;
  const float dz = slope * other.dz;
  return {dx * x, dx * y, dx * z, dx, dy * x, dy * y, dy * z, dy, dz * x, dz * y, dz * z, dz};
}

struct MomentGradientTerms {
  static constexpr int kCount = kAffineEntries;
  static constexpr int kCoefficients = 3;

  CUDAFILTERS_HD std::array<float, kCount> operator()(int pose, float x, float y, float z, float own,
                                                      const ValueAndSlope& other) const {
    const float* c = coefficients + std::int64_t{pose} * kCoefficients;
    return ChainRule(c[0] * own + c[1] * other.value + c[2], x, y, z, other);
  }

  const float* coefficients;
};

/// What the first pass finds for one pose.
struct Match {
  double cost = 0;
  double points = 0;
  // Entropies in nats, for the measures with a histogram only.
  double ownEntropy = 0;
  double otherEntropy = 0;
  double jointEntropy = 0;
  /// For a measure of structure: by how much the match beats that of a pose a few voxels away, as a share of what the
  /// probe would score with itself.
  double prominence = 0;

  CUDAFILTERS_HD double Information() const { return ownEntropy + otherEntropy - jointEntropy; }
};

/// How many partial sums `SumTerms` leaves for each pose.
int PartialSums(const Host& host, const Comparison& comparison);
int PartialSums(const Cuda& cuda, const Comparison& comparison);

/// Writes `partials[pose][part][term]` for each active pose. It is defined in host/pose_sums.h and cuda/pose_sums.cuh.
template <class Terms>
void SumTerms(const Host& host, const Comparison& comparison, const Terms& terms, double* partials);
template <class Terms>
void SumTerms(const Cuda& cuda, const Comparison& comparison, const Terms& terms, double* partials);

/// Adds up what `SumTerms` left for one pose, in a fixed order.
template <int kCount, class Team>
CUDAFILTERS_HD std::array<double, kCount> TotalOf(const Team& team, const double* partials, int parts,
                                                  std::int64_t pose) {
  std::array<double, kCount> totals{};
  for (int part = team.rank; part < parts; part += team.size) {
    for (int term = 0; term < kCount; ++term) {
      totals[term] += partials[(pose * parts + part) * kCount + term];
    }
  }
  return team.Sums(totals);
}

/// Reads the gradients that a `PoseCost` has left on the executor.
struct GradientReader {
  const double* partials;
  int parts;

  /// The derivative of a pose's cost by each entry of its `Placement`.
  template <class Team>
  CUDAFILTERS_HD Affine operator()(const Team& team, std::int64_t pose) const {
    return AffineOf(TotalOf<kAffineEntries>(team, partials, parts, pose));
  }
};

}  // namespace cudafilters
