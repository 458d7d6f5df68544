#include "core/registration/local_batch.h"

#include "core/base/launch.h"
#include "core/convolution/host/fused_filter.h"

namespace cudafilters {

LocalBatch::LocalBatch(const Executor& executor, const Volume& probe, const Affine& indexToFrame,
                       const VolumeView& target, const Placement* placement, Metric metric)
    : executor_(executor),
      metric_(metric),
      points_(executor, probe.geometry),
      warped_(executor, probe.geometry),
      values_(executor, probe.geometry),
      coefficients_(executor, probe.geometry),
      weights_(executor, std::vector<float>(MomentGradientTerms::kCoefficients)),
      comparison_{
          {points_.view().x, points_.view().y, points_.view().z, values_.voxels.data(), probe.geometry.Voxels()},
          target,
          placement,
          1},
      pair_{probe.voxels.data(), warped_.voxels.data(), ToInt3(probe.geometry.size)} {
  Reserve(executor, comparison_);
  ForEachVoxel(executor, probe.geometry.size, PlaceVoxel{probe.voxels.data(), indexToFrame, points_.mutableView()});
}

template <class Visit>
void LocalBatch::WithWindow(const Visit& visit) const {
  metric_ == Metric::GradientFields ? visit(NarrowWindow(points_.grid)) : visit(WideWindow(points_.grid));
}

void LocalBatch::ComputeMatches() {
  const Index3& size = points_.grid.size;
  ForEachVoxel(executor_, size,
               WarpPoint{points_.view(), comparison_.volume, comparison_.placements, warped_.voxels.data()});
  WithWindow([&](const auto& window) {
    ScoreAllWindows(executor_, window, pair_, true, values_.voxels.data(), coefficients_);
  });
  executor_.Dispatch([&](const auto& on) { SumTerms(on, comparison_, MomentTerms{}, partials_.data()); });
  ForEachTeam(executor_, 1, SummarizeCorrelations{partials_.data(), parts_, weights_.data(), matches_.data()});
}

void LocalBatch::ComputeGradients() {
  WithWindow([&](const auto& window) {
    GatherAllSlopes(executor_, window, pair_, coefficients_, StoreSlope{values_.voxels.data(), pair_.size});
  });
  executor_.Dispatch(
      [&](const auto& on) { SumTerms(on, comparison_, MomentGradientTerms{weights_.data()}, partials_.data()); });
}

}  // namespace cudafilters
