#pragma once

#include <vector>

#include "core/histogram/parzen.h"
#include "core/linear/content.h"
#include "core/similarity/resident_pair.h"

namespace cudafilters {

/// One step of the pyramid. Lengths are in frame units.
struct Level {
  double cell;
  Samples samples;  ///< Of the probe, in its frame.
  Volume target;
  Affine frameToIndex;  ///< From the target's frame to its voxels.
  IntensityRange probeRange;
  IntensityRange targetRange;
  int bins;
  Volume probe{};  ///< Its content, for a local measure.
  Affine indexToFrame{};

  ParzenGrid Grid() const { return {{probeRange, bins}, {targetRange, bins}}; }
};

/// A pair of images, ready to be aligned.
///
/// The probe is the image that is sampled, and the target the one that is interpolated. The probe is the fixed image
/// unless the moving one covers much less, so that a small field of view is always looked for in a large one.
///
/// Each has a frame: orthonormal axes about the centre of its content, with z along its thinnest side, and the probe's
/// RMS radius as the unit. Poses map one frame to the other, so the optimiser never sees units or origins.
struct Scene {
  /// Candidates are compared for the last time on this level, and the verdict's evidence is gathered there.
  static constexpr std::size_t kJudgedLevel = 2;

  Scene(const Executor& executor, const ResidentPair& pair, const MeasureTraits& traits, const Affine& initial);

  Affine ToPose(const Affine& transform) const;
  Affine ToTransform(const Affine& pose) const;
  /// The RMS distance between where two poses put the probe, in frame units.
  double Distance(const Affine& a, const Affine& b) const;

  bool swapped = false;  ///< The probe is the moving image.
  bool planar = false;   ///< Both images are single slices.
  double unit = 1;       ///< The physical length of a frame unit.
  double costUnit = 1;   ///< Converts a cost to the images' own intensities.
  Geometry fixedRegion;  ///< The part of the fixed grid that holds its content.
  Geometry movingRegion;
  Content probe;
  Content target;
  Affine probeFrame;  ///< Frame to physical.
  Affine targetFrame;
  Affine probeBox;  ///< `Content::box` in the frame.
  Affine targetBox;
  Affine start;               ///< The pose of the initial transform.
  std::vector<Level> levels;  ///< Coarsest first, and at least one beyond `kJudgedLevel`.
  Samples searchSamples;      ///< A small set on the coarsest level.
};

}  // namespace cudafilters
