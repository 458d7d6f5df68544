#pragma once

#include "core/points/alignment.h"

namespace cudafilters::matching {

/// Moving each point x by d(x) changes the weighted squared distances by Σ dᵀ W d - 2 dᵀ b, where W is the point's
/// curvature and b its pull. For an affine d this is a quadratic in 12 entries, and these are its coefficients.
struct Moments {
  static constexpr int kPull = 60;
  static constexpr int kSpread = 72;
  static constexpr int kTrace = 73;
  static constexpr int kCount = 74;

  /// The place of the unordered pair of a and b among all such pairs.
  CUDAFILTERS_HD static int Pair(int a, int b) { return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b; }

  CUDAFILTERS_HD void Add(const Vec3& point, const Mat3& curvature, const Vec3& pull) {
    const std::array<double, 4> x{point[0], point[1], point[2], 1};
    const std::array<double, 6> w{curvature[0][0], curvature[0][1], curvature[1][1],
                                  curvature[0][2], curvature[1][2], curvature[2][2]};
    for (int a = 0; a < 4; ++a) {
      for (int b = 0; b < 4; ++b) {
        for (int entry = 0; entry < 6 && a <= b; ++entry) {
          values[6 * Pair(a, b) + entry] += x[a] * x[b] * w[entry];
        }
      }
      for (int row = 0; row < 3; ++row) {
        values[kPull + 4 * row + a] += x[a] * pull[row];
      }
    }
  }

  void Merge(const Moments& other) {
    for (int entry = 0; entry < kCount; ++entry) {
      values[entry] += other.values[entry];
    }
  }

  std::array<double, kCount> values{};
};

/// The map of the model that lowers the quadratic most, by at most `rounds` Gauss-Newton steps from the identity.
/// Directions that the points do not constrain stay as they are.
Affine BestStep(const Moments& moments, TransformModel model, int dimension, int rounds = 30);

/// `share` of a small step of the model.
Affine PartOfStep(const Affine& step, double share, TransformModel model);

}  // namespace cudafilters::matching
