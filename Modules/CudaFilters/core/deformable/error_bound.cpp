#include "core/deformable/error_bound.h"

#include "core/base/launch.h"

namespace cudafilters {

ErrorBound BoundError(const Problem& problem, const Estimate& forward, const Witnesses& witnesses, const Geometry& grid,
                      const BoundConstants& constants) {
  const Executor& executor = problem.executor;
  const ChannelPyramid& channel = problem.channels.front();
  const Volume& fixed = channel.fixed.back();
  const Geometry& level = fixed.geometry;
  const Field field = forward.FieldOn(executor, level);
  const Field further = witnesses.further.FieldOn(executor, level);
  const Estimate& backward = witnesses.backward;
  const Field& opposite = backward.field.value();
  const Volume warped = Warped(executor, channel.moving.back(), forward.linear, field);
  Volume trips(executor, level);
  Volume drifts(executor, level);
  Volume matches(executor, level);
  ForEachVoxel(executor, level.size,
               MeasureErrorSigns{fixed.voxels.data(), warped.voxels.data(), field.view(), further.view(),
                                 Placement(opposite.grid.PhysicalToIndex() * forward.linear * level.IndexToPhysical()),
                                 opposite.view(),
                                 Placement(level.PhysicalToIndex() * backward.linear * opposite.grid.IndexToPhysical()),
                                 ToFloat3(level.spacing), ToFloat3(AxisRatios(level)), trips.voxels.data(),
                                 drifts.voxels.data(), matches.voxels.data()});

  // `Coarsen` blurs by half of its cell.
  const double cell = FinestSpacing(level);
  const Volume nearTrips = Coarsen(executor, trips, 2 * cell);
  const Volume wideTrips = Coarsen(executor, nearTrips, 24 * cell);
  const Volume nearDrifts = Coarsen(executor, drifts, 4 * cell);
  const Volume nearMatches = Coarsen(executor, matches, 10 * cell);
  const double voxel = MeanSpacing(level);
  const double scale = channel.magnification / std::pow(witnesses.trust, constants.distrust);
  const auto weight = [&](double factor) { return static_cast<float>(scale * factor); };
  Volume map(executor, grid);
  const VolumeView whole(map);
  ForEachVoxel(executor, grid.size,
               AddUpErrorSigns{{nearTrips, grid},
                               {wideTrips, grid},
                               {nearDrifts, grid},
                               {nearMatches, grid},
                               {weight(constants.nearTrip), weight(constants.wideTrip), weight(constants.drift),
                                weight(constants.floor * voxel), weight(constants.mismatch * voxel)},
                               whole.size,
                               map.voxels.data()});
  const Mean mean = ReduceVoxels(
      executor, level.size, SumBounds{fixed.voxels.data(), warped.voxels.data(), ToInt3(level.size), {map, level}});
  // Images that share nothing could be anywhere.
  return {std::move(map), mean.count > 0 ? mean.Value() : LongestSide(grid)};
}

}  // namespace cudafilters
