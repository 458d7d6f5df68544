#pragma once

#include "core/base/launch.h"
#include "core/similarity/force_kernels.h"
#include "core/similarity/measure.h"

namespace cudafilters {

/// Voxel centres, evenly spaced and few enough for a histogram to cost little.
inline SampleLattice SparseLattice(const Index3& size) {
  constexpr std::int64_t kMostSamples = 1 << 19;
  for (std::int64_t stride = 1;; ++stride) {
    const Index3 cells{DivideUp(size[0], stride), DivideUp(size[1], stride), DivideUp(size[2], stride)};
    if (Product(cells) <= kMostSamples) {
      const Vec3 first = -0.5 * ToVec3({stride, stride, stride});
      return {first, first + static_cast<double>(stride) * ToVec3(cells), cells, false};
    }
  }
}

/// The force of a measure with one summary for the whole image. `Summary` is its `PoseCost`, made from an executor, a
/// comparison, a grid and a variant, and its `VoxelSlope()` is the functor that `AddGlobalForce` takes.
template <class Summary>
class SampledForce final : public FieldForce {
 public:
  SampledForce(const Executor& executor, const WarpedPair& pair, bool variant)
      : executor_(executor),
        pair_(pair),
        samples_(executor, pair.fixed, SparseLattice(pair.fixed.geometry.size), {}),
        identity_(executor, std::vector{Placement(Affine{})}),
        summary_(executor, {samples_.span(), VolumeView(pair.warped), identity_.data(), 1}, {{{}, kBins}, {{}, kBins}},
                 variant) {}

  void AddTo(const ForceSink& sink, Field& /*scratch*/) override {
    summary_.ComputeMatches();
    ForEachVoxel(executor_, pair_.fixed.geometry.size,
                 AddGlobalForce<decltype(summary_.VoxelSlope())>{
                     pair_.fixed.voxels.data(), summary_.VoxelSlope(), {pair_.warped.voxels.data(), sink}});
  }

  double Cost() const override { return summary_.matches().ToVector().front().cost; }

 private:
  static constexpr int kBins = 32;

  const Executor& executor_;
  WarpedPair pair_;
  Samples samples_;
  Buffer<Placement> identity_;
  Summary summary_;
};

}  // namespace cudafilters
