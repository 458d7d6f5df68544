#pragma once

#include <deque>

#include "core/deformable/channel_pyramid.h"
#include "core/similarity/force_kernels.h"

namespace cudafilters {

/// Descriptors take 56 bytes a voxel and add little on a fine level, so no more voxels than this get them.
constexpr double kMostDescribedVoxels = 1 << 21;

Field ZeroField(const Executor& executor, const Geometry& grid);

/// Fills `warped` from `moving`, through a displacement and then `linear`.
Warp WarpInto(Volume& warped, const Volume& moving, const Affine& linear);

/// The same, by `field` and on its grid.
Volume Warped(const Executor& executor, const Volume& moving, const Affine& linear, const Field& field);

/// The channels' weighted `StructuralAgreement` on one level, under a field on its grid. A large level is coarsened
/// first.
double Agreement(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
                 const Affine& linear, const Field& field);

/// Compares the channels on one level of their pyramids, and finds the way in which each voxel should move.
class Forces {
 public:
  /// `channels` has to outlive it. `part` is the level's grid, or a box of it.
  Forces(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level, const Affine& linear,
         const Geometry& part);

  const Geometry& grid() const { return forces_.grid; }

  /// Warps the moving images by `field`. A caller that has run `FirstWarp` itself starts from channel 1.
  void WarpBy(const Field& field, std::size_t firstChannel = 0);
  const Warp& FirstWarp() const { return channels_.front().warp; }

  /// Minus the gradient of the cost by a small displacement of each voxel, before the field acts. `scratch` is a field
  /// on the same grid.
  const Field& Compute(Field& scratch);
  /// The weighted sum of the channels' costs at the last `Compute`. It waits for the executor.
  double Cost() const;

 private:
  struct WarpedChannel {
    Volume warped;
    Warp warp;
    std::optional<Volume> cropped{};  // The fixed image, if the grid is not all of it.
  };
  struct WeightedForce {
    std::unique_ptr<FieldForce> force;
    double weight;
  };

  const Executor& executor_;
  std::deque<WarpedChannel> channels_;
  std::vector<WeightedForce> terms_;
  Field forces_;
};

}  // namespace cudafilters
