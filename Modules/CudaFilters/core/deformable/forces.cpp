#include "core/deformable/forces.h"

#include "core/base/launch.h"

namespace cudafilters {

Forces::Term::Term(const Executor& executor, const ChannelPyramid& pyramid, std::size_t level, const Affine& linear)
    : fixed(pyramid.fixed[level]),
      weight(pyramid.weight),
      warped(executor, fixed.geometry),
      warp{VolumeView(pyramid.moving[level]),
           Placement(pyramid.moving[level].geometry.PhysicalToIndex() * linear * warped.geometry.IndexToPhysical()),
           warped.voxels.data(), ToInt3(warped.geometry.size)},
      force(MeasureFor(pyramid.metric).ForField(executor, {fixed, warped})) {}

Forces::Forces(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
               const Affine& linear)
    : executor_(executor), forces_(executor, channels.front().fixed[level].geometry) {
  for (const ChannelPyramid& channel : channels) {
    terms_.emplace_back(executor, channel, level, linear);
  }
}

void Forces::WarpBy(const Field& field, std::size_t firstChannel) {
  for (std::size_t channel = firstChannel; channel < terms_.size(); ++channel) {
    ForEachVoxel(executor_, grid().size, WarpByField{terms_[channel].warp, field.view()});
  }
}

const Field& Forces::Compute(Field& scratch) {
  forces_.values.Zero();
  for (Term& term : terms_) {
    term.force->AddTo(forces_, static_cast<float>(term.weight), scratch);
  }
  return forces_;
}

double Forces::Cost() const {
  double cost = 0;
  for (const Term& term : terms_) {
    cost += term.weight * term.force->Cost();
  }
  return cost;
}

}  // namespace cudafilters
