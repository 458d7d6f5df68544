#pragma once

#include <algorithm>

#include "core/base/executor.h"
#include "core/points/point_set.h"

namespace cudafilters::matching {

constexpr std::int64_t kMostPoints = 100'000'000;

/// A caller's points, checked and copied to host memory. The third coordinates of a 2D set are 0.
struct PointInput {
  /// `role` opens error messages, as in "The fixed point set".
  PointInput(const Executor& executor, const PointSetView& view, const std::string& role);

  /// Keeps the first of equal points. Meshes repeat their vertices, and scanners write one value for every miss.
  void RemoveDuplicates();
  /// Throws `InputError` unless the points span that many dimensions. `purpose` is such as "a rigid transform".
  void RequireSpan(int dimensions, const std::string& purpose) const;
  /// The covariance of point i, which is 0 if none were given.
  Mat3 CovarianceOf(std::size_t i) const;

  std::vector<Vec3> points;
  std::vector<Mat3> covariances;
  int dimension;
  std::string subject;
};

/// Where points lie and how far they spread, whatever a minority of outliers does.
struct Bulk {
  Vec3 centre;
  double radius = 0;  ///< The median distance from the centre.
};

/// The bulk of the points after `map`.
Bulk BulkOf(const std::vector<Vec3>& points, const Affine& map = {});

/// The value that `share` of the others lie below.
template <class T>
T Quantile(std::vector<T> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace cudafilters::matching
