#include "core/deformable/forces.h"

#include "core/base/launch.h"
#include "core/resampling/volumes.h"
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

double Agreement(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
                 const Affine& linear, const Field& field) {
  const double cell = CellSizeFor(SidesOf(field.grid), kMostDescribedVoxels);
  double agreement = 0;
  for (const ChannelPyramid& channel : channels) {
    if (!channel.drawn) {
      const Volume warped = Coarsen(executor, Warped(executor, channel.moving[level], linear, field), cell);
      agreement +=
          channel.weight * StructuralAgreement(executor, {Coarsen(executor, channel.fixed[level], cell), warped});
    }
  }
  return agreement;
}

Forces::Forces(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
               const Affine& linear, const Geometry& part)
    : executor_(executor), forces_(executor, part) {
  for (const ChannelPyramid& channel : channels) {
    Volume warped(executor, part);
    const Warp warp = WarpInto(warped, channel.moving[level], linear);
    WarpedChannel& own = channels_.emplace_back(WarpedChannel{std::move(warped), warp});
    const Volume& whole = channel.fixed[level];
    const Volume& fixed = part.size == whole.geometry.size ? whole : own.cropped.emplace(Regrid(executor, whole, part));
    for (const Term& term : channel.terms) {
      if (static_cast<double>(whole.geometry.Voxels()) > term.mostVoxels) {
        continue;
      }
      terms_.push_back({MeasureFor(term.metric).ForField(executor, {fixed, own.warped}), channel.weight * term.weight});
    }
  }
}

void Forces::WarpBy(const Field& field, std::size_t firstChannel) {
  for (std::size_t channel = firstChannel; channel < channels_.size(); ++channel) {
    ForEachVoxel(executor_, grid().size, WarpByField{channels_[channel].warp, field.view()});
  }
}

const Field& Forces::Compute(Field& scratch) {
  std::int32_t earlier = 0;
  for (WeightedForce& term : terms_) {
    term.force->AddTo({forces_.mutableView(), static_cast<float>(term.weight), earlier++}, scratch);
  }
  return forces_;
}

double Forces::Cost() const {
  double cost = 0;
  for (const WeightedForce& term : terms_) {
    cost += term.weight * term.force->Cost();
  }
  return cost;
}

}  // namespace cudafilters
