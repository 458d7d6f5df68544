#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace cudafilters::matching {

/// How well points lie on another set, when any share of them may have no counterpart there. It is judged from their
/// squared distances to that set.
struct Fit {
  Fit() = default;
  Fit(const float* squares, std::size_t count);

  /// The least, over the nearest fifth or more of the points, of their root mean square distance divided by their
  /// share to the power 1.5 (Phillips, Liu and Tomasi's fractional distance). It needs no threshold.
  double misfit = std::numeric_limits<double>::infinity();
  double inlierDistance = 0;  ///< Three times the residual.
  double residual = 0;        ///< The root mean square distance of the inliers.
  double firstQuartile = 0;
};

/// Distances below this many probe radii are rounding errors.
constexpr double kResolution = 1e-5;

struct Inliers {
  Inliers(const std::vector<float>& squares, double distance);

  double share = 0;
  double residual = 0;
};

/// The correlation between the distances of inliers that lie near each other, given in k-d order. It is near 0 for
/// noise, and near 1 where two surfaces part.
double Coherence(const std::vector<float>& squares, double inlierDistance);

}  // namespace cudafilters::matching
