#include "core/points/nearest_points.h"

#include "core/points/cloud.h"
#include "core/points/point_kernels.h"
#include "core/points/point_loops.h"

namespace cudafilters {

struct NearestPoints::State {
  State(const PointSetView& points, int neighbours, const std::string& role, const Context& context)
      : executor(context),
        input(executor, points, role),
        unit(UnitOf(matching::BulkOf(input.points))),
        cloud(executor, input, {}, unit, {true, input.covariances.empty() ? neighbours : 0}),
        tree(cloud.Whole().tree()) {}

  static double UnitOf(const matching::Bulk& bulk) { return bulk.radius > 0 ? bulk.radius : 1; }

  Executor executor;
  matching::PointInput input;
  double unit;
  matching::Cloud cloud;
  matching::Tree tree;
};

NearestPoints::NearestPoints(const PointSetView& points, int neighbours, const std::string& role,
                             const Context& context) {
  matching::CheckNeighbours(neighbours);
  state_ = std::make_unique<State>(points, neighbours, role, context);
  if (points.covariances.empty()) {
    state_->input.RequireSpan(1, "estimating covariances");
  }
}

NearestPoints::~NearestPoints() = default;

Backend NearestPoints::backend() const {
  return state_->executor.backend();
}

std::vector<NearestPoint> NearestPoints::Find(const PointSetView& queries, const std::string& role) const {
  const State& state = *state_;
  const matching::PointInput asked(state.executor, queries, role);
  const int dimension = state.input.dimension;
  if (asked.dimension != dimension) {
    throw InputError(Concat(asked.subject, " is ", asked.dimension, "D; give it ", dimension, " coordinates."));
  }
  std::vector<matching::Point> narrowed(asked.points.size());
  std::transform(asked.points.begin(), asked.points.end(), narrowed.begin(),
                 [&](const Vec3& point) { return matching::Narrowed(state.cloud.toFrame()(point)); });
  const Buffer<matching::Point> resident(state.executor, narrowed);
  Buffer<int> found(state.executor, narrowed.size());
  matching::ForEachPoint(state.executor, queries.count,
                         matching::FindNearestByCovariance{resident.data(), state.tree, found.data()});
  const std::vector<int> places = found.ToVector();

  // The search ran in float. The distances are worked out again from the caller's numbers.
  std::vector<NearestPoint> nearest(places.size());
  ForEach(state.executor.host(), queries.count, [&](std::int64_t i) {
    const int index = state.cloud.order()[places[i]];
    Mat3 covariance = state.input.covariances.empty()
                          ? state.unit * state.unit * matching::Widened(state.cloud.covariances()[places[i]])
                          : state.input.CovarianceOf(index);
    covariance[2][2] = dimension == 2 ? 1 : covariance[2][2];
    const Vec3 offset = state.input.points[index] - asked.points[i];
    const Vec3 pull = Inverse(covariance) * offset;
    nearest[i] = {index, Dot(offset, pull), 2 * pull};
  });
  return nearest;
}

}  // namespace cudafilters
