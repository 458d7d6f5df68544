#pragma once

#include "core/motion/aligner.h"
#include "core/motion/stabilize.h"

namespace cudafilters::motion {

/// Accepts the fits that are plainly good, and takes the others to `Register`, which searches all poses and compares
/// any two contrasts.
class Placer {
 public:
  /// `fits` are those of the whole series, which set what counts as a usual match.
  Placer(const Executor& executor, Context context, const Aligner& aligner, const SeriesView& series,
         std::int64_t referenceVolume, const std::vector<Fit>& fits);

  bool IsGood(const Fit& fit) const;
  /// From points of the reference volume to `volume`.
  VolumePlacement Place(const ImageView& volume, const Fit& fit) const;
  /// From points of `image`, which has any grid, to the reference volume.
  VolumePlacement PlaceReferenceImage(const ImageView& image) const;

 private:
  /// Fits `image` after bringing it to the reference volume's grid by `start`, which the pose then includes.
  Fit FitThrough(const ImageView& image, const Affine& start) const;
  /// How far apart two maps put the middle part of the reference volume, in its finest voxels.
  double Distance(const Affine& a, const Affine& b) const;

  const Executor& executor_;
  Context context_;
  const Aligner& aligner_;
  ImageView reference_;
  double usualMismatch_ = 0;
};

}  // namespace cudafilters::motion
