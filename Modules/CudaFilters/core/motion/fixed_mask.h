#pragma once

#include <optional>

#include "core/memory/buffer.h"
#include "core/motion/series.h"

namespace cudafilters::motion {

/// What a series shows, if a constant hides the same voxels in each volume, as a brain mask or an ultrasound's fan
/// does. Such a rim stays while the subject moves, and has the strongest edges. It is told from the subject's own
/// outline by bright voxels that border on it and never turn blank. A still subject has those too, so there also has to
/// be detail inside that can fix the pose.
class FixedMask {
 public:
  FixedMask(const Executor& executor, const SeriesView& series);

  /// On the executor, with 0 for a hidden voxel. Nothing, or null, if the series has no such mask.
  const std::optional<ImageView>& view() const { return view_; }
  const std::uint8_t* voxels() const { return view_ ? states_.data() : nullptr; }

 private:
  Buffer<std::uint8_t> states_;
  std::optional<ImageView> view_;
};

}  // namespace cudafilters::motion
