#pragma once

#include <deque>

#include "core/deformable/channel_pyramid.h"
#include "core/similarity/force_kernels.h"

namespace cudafilters {

/// Compares the channels on one level of their pyramids, and finds the way in which each voxel should move.
class Forces {
 public:
  /// `channels` has to outlive it.
  Forces(const Executor& executor, const std::vector<ChannelPyramid>& channels, std::size_t level,
         const Affine& linear);

  const Geometry& grid() const { return forces_.grid; }

  /// Warps the moving images by `field`. A caller that has run `FirstWarp` itself starts from channel 1.
  void WarpBy(const Field& field, std::size_t firstChannel = 0);
  WarpedPair pair(std::size_t channel) const { return {terms_[channel].fixed, terms_[channel].warped}; }
  const Warp& FirstWarp() const { return terms_.front().warp; }

  /// Minus the gradient of the cost by a small displacement of each voxel, before the field acts. `scratch` is a field
  /// on the same grid.
  const Field& Compute(Field& scratch);
  /// The weighted sum of the channels' costs at the last `Compute`. It waits for the executor.
  double Cost() const;

 private:
  struct Term {
    Term(const Executor& executor, const ChannelPyramid& pyramid, std::size_t level, const Affine& linear);

    const Volume& fixed;
    double weight;
    Volume warped;
    Warp warp;
    std::unique_ptr<FieldForce> force;
  };

  const Executor& executor_;
  std::deque<Term> terms_;
  Field forces_;
};

}  // namespace cudafilters
