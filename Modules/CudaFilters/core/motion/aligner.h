#pragma once

#include <optional>

#include "core/motion/fit_kernels.h"
#include "core/motion/fixed_mask.h"
#include "core/motion/series_pyramid.h"

namespace cudafilters::motion {

/// Aligns volumes by least squares to a reference of their own grid and contrast, all of them side by side.
class Aligner {
 public:
  Aligner(const Executor& executor, const ImageView& reference, const FixedMask& mask);

  const FixedMask& mask() const { return mask_; }
  /// False if the reference has nothing to align to.
  bool usable() const { return levels_.size() == pyramid_.levels().size(); }
  /// What `Align` takes of the back end's memory.
  std::size_t BytesPerVolume(PixelType type) const;

  /// The poses map physical points of the reference to each volume. They start from the identity on the coarsest level,
  /// or from `start` on the last two.
  std::vector<Fit> Align(const SeriesView& series, const std::optional<Affine>& start = {}) const;

 private:
  struct Level {
    Buffer<Sample> samples;
    double totalWeight;
    double radius;
  };

  void Iterate(std::size_t level, const Volume& stack, std::vector<Fit>& fits) const;

  const Executor& executor_;
  const FixedMask& mask_;
  SeriesPyramid pyramid_;
  Affine frameToPhysical_;
  std::vector<Level> levels_;
};

}  // namespace cudafilters::motion
