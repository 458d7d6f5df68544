#include "core/deformable/forces.h"

#include "core/base/launch.h"
#include "core/similarity/self_similarity.h"

namespace cudafilters {

Field ZeroField(const Executor& executor, const Geometry& grid) {
  Field zeros(executor, grid);
  zeros.values.Zero();
  return zeros;
}

Warp WarpInto(Volume& warped, const Volume& moving, const Affine& linear) {
  return {VolumeView(moving), Placement(moving.geometry.PhysicalToIndex() * linear * warped.geometry.IndexToPhysical()),
          warped.voxels.data(), ToInt3(warped.geometry.size)};
}

Volume Warped(const Executor& executor, const Volume& moving, const Affine& linear, const Field& field) {
  Volume warped(executor, field.grid);
  ForEachVoxel(executor, field.grid.size, WarpByField{WarpInto(warped, moving, linear), field.view()});
  return warped;
}

Forces::Forces(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
               const Affine& linear)
    : executor_(executor), forces_(executor, channels.front().fixed[level].geometry) {
  for (const ChannelPyramid& channel : channels) {
    Volume warped(executor, grid());
    const Warp warp = WarpInto(warped, channel.moving[level], linear);
    channels_.push_back({channel.fixed[level], std::move(warped), warp, channel.drawn ? 0 : channel.weight});
    for (const Term& term : channel.terms) {
      if (static_cast<double>(grid().Voxels()) > term.mostVoxels) {
        continue;
      }
      terms_.push_back({MeasureFor(term.metric).ForField(executor, {channel.fixed[level], channels_.back().warped}),
                        channel.weight * term.weight});
    }
  }
}

void Forces::WarpBy(const Field& field, std::size_t firstChannel) {
  for (std::size_t channel = firstChannel; channel < channels_.size(); ++channel) {
    ForEachVoxel(executor_, grid().size, WarpByField{channels_[channel].warp, field.view()});
  }
}

const Field& Forces::Compute(Field& scratch) {
  forces_.values.Zero();
  for (WeightedForce& term : terms_) {
    term.force->AddTo(forces_, static_cast<float>(term.weight), scratch);
  }
  return forces_;
}

double Forces::Agreement() const {
  const double cell = CellSizeFor(SidesOf(grid()), kMostDescribedVoxels);
  double agreement = 0;
  for (const WarpedChannel& channel : channels_) {
    agreement += channel.weight * StructuralAgreement(executor_, {Coarsen(executor_, channel.fixed, cell),
                                                                  Coarsen(executor_, channel.warped, cell)});
  }
  return agreement;
}

double Forces::Cost() const {
  double cost = 0;
  for (const WeightedForce& term : terms_) {
    cost += term.weight * term.force->Cost();
  }
  return cost;
}

}  // namespace cudafilters
