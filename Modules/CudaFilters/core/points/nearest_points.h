#pragma once

#include <memory>

#include "core/base/context.h"
#include "core/points/point_set.h"

namespace cudafilters {

struct NearestPoint {
  std::int64_t index = 0;      ///< In the set that was searched.
  double squaredDistance = 0;  ///< rᵀ C⁻¹ r, where r leads from the query to that point and C is its covariance.
  Vec3 descent;                ///< 2 C⁻¹ r, the negated gradient with respect to the query.
};

/// Finds the nearest point of a set in which each point has a covariance of its own, by the Mahalanobis distance. The
/// set stays on the back end between searches.
class NearestPoints {
 public:
  /// If the view has no covariances, they are estimated from that many neighbours. `role` opens error messages.
  NearestPoints(const PointSetView& points, int neighbours, const std::string& role, const Context& context = {});
  ~NearestPoints();

  std::vector<NearestPoint> Find(const PointSetView& queries, const std::string& role) const;
  Backend backend() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudafilters
