#include "core/deformable/forces.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {
namespace {

ParzenGrid Bins() {
  constexpr int kBins = 32;
  return {{{}, kBins}, {{}, kBins}};
}

// Voxel centres, evenly spaced and few enough for a histogram to cost little.
SampleLattice SparseLattice(const Index3& size) {
  constexpr std::int64_t kMostSamples = 1 << 19;
  for (std::int64_t stride = 1;; ++stride) {
    const Index3 cells{DivideUp(size[0], stride), DivideUp(size[1], stride), DivideUp(size[2], stride)};
    if (Product(cells) <= kMostSamples) {
      const Vec3 first = -0.5 * ToVec3({stride, stride, stride});
      return {first, first + static_cast<double>(stride) * ToVec3(cells), cells, false};
    }
  }
}

}  // namespace

Forces::Term::Term(const Executor& executor, const ChannelPyramid& pyramid, std::size_t level, const Affine& linear)
    : channel(pyramid),
      warped(executor, pyramid.fixed[level].geometry),
      pair{pyramid.fixed[level].voxels.data(), warped.voxels.data(), ToInt3(warped.geometry.size)},
      warp{VolumeView(pyramid.moving[level]),
           Placement(pyramid.moving[level].geometry.PhysicalToIndex() * linear * warped.geometry.IndexToPhysical()),
           warped.voxels.data(), pair.size} {
  if (IsLocal(channel.metric)) {
    correlations = {executor, warped.voxels.size()};
    return;
  }
  samples = {executor, pyramid.fixed[level], SparseLattice(warped.geometry.size), {}};
  identity = {executor, std::vector{Placement(Affine{})}};
  batch.emplace(executor, Comparison{samples.span(), VolumeView(warped), identity.data(), 1}, channel.metric, Bins());
}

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
    const AddForce add{term.pair.warped, static_cast<float>(term.channel.weight), forces_.mutableView()};
    const auto correlate = [&](const auto& window, bool squared) {
      ScoreAllWindows(executor_, window, term.pair, squared, term.correlations.data(), scratch);
      GatherAllSlopes(executor_, window, term.pair, scratch, add);
    };
    if (term.channel.metric == Metric::LocalCorrelation) {
      correlate(WideWindow(grid()), false);
    } else if (term.channel.metric == Metric::GradientFields) {
      correlate(NarrowWindow(grid()), true);
    } else {
      term.batch->ComputeMatches();
      ForEachVoxel(executor_, grid().size,
                   AddGlobalForce{term.pair.fixed, term.channel.metric, Bins(), term.batch->slopes().data(),
                                  term.batch->matches().data(), add});
    }
  }
  return forces_;
}

SumCorrelations::Result Forces::Correlations(std::size_t channel) const {
  return ReduceVoxels(executor_, grid().size,
                      SumCorrelations{terms_[channel].pair, terms_[channel].correlations.data()});
}

double Forces::Cost() const {
  double cost = 0;
  for (std::size_t channel = 0; channel < terms_.size(); ++channel) {
    const Term& term = terms_[channel];
    if (term.batch) {
      cost += term.channel.weight * term.batch->matches().ToVector().front().cost;
    } else {
      const SumCorrelations::Result total = Correlations(channel);
      const double score = term.channel.metric == Metric::LocalCorrelation ? total.sum : total.squares;
      cost -= term.channel.weight * score / std::max(total.count, 1.0);
    }
  }
  return cost;
}

}  // namespace cudafilters
