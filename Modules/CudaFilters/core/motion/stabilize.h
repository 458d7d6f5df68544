#pragma once

#include <optional>

#include "core/motion/series.h"
#include "core/report/phases.h"
#include "core/resampling/resample.h"

namespace cudafilters {

constexpr std::int64_t kMostVolumes = 100000;

struct StabilizeSettings {
  /// The volume to which the others are aligned, counted from 0. By default it is the middle one, or the nearest to
  /// that which is not blank.
  std::optional<std::int64_t> referenceVolume{};
  /// An image of any grid and contrast. The reference volume is aligned to it, and takes the others along.
  std::optional<ImageView> referenceImage{};
  Interpolation interpolation = Interpolation::BSpline;
  std::optional<double> fill{};  ///< For corrected voxels outside their volume. By default air for a CT, and else 0.
};

/// `None` is for a volume that could not be aligned. It has the pose of the last one before it that could, or else of
/// the first.
enum class PoseSource { Reference, LeastSquares, MutualInformation, None };
inline std::vector<std::string> NamesOf(PoseSource /*tag*/) {
  return {"reference", "least_squares", "mutual_information", "none"};
}

/// How one image lies against another, and whether to trust that.
struct VolumePlacement {
  Affine transform;
  PoseSource source = PoseSource::None;
  double correlation = 0;           ///< Of the two smoothed images at the edges of one, after least squares.
  std::vector<std::string> doubts;  ///< A clause for each reason to distrust the pose.
};

/// `transform` maps points of the reference to this volume, so it is how the subject has moved. As in ITK's
/// `Euler3DTransform`, it turns by Rz · Rx · Ry about the result's `centre` and then shifts, along LPS axes.
struct VolumeMotion : VolumePlacement {
  Vec3 translation;
  Vec3 radians;
  /// The sum of the changes in the six parameters since the volume before, with turns as arcs of radius 50 mm. It is
  /// 0 for the first volume.
  double framewiseDisplacement = 0;
};

struct StabilizeResult {
  std::vector<VolumeMotion> volumes;
  std::int64_t referenceVolume = 0;
  std::optional<VolumePlacement> referenceImage;  ///< From its points to those of the reference volume.
  Vec3 centre;                                    ///< The middle of the reference volume, as a point of the reference.

  std::string seriesName;
  std::string referenceName;
  Geometry geometry;
  Interpolation interpolation = Interpolation::BSpline;
  double fill = 0;
  Backend backend = Backend::Host;
  std::string device;
  PhaseSeconds seconds;

  std::vector<std::int64_t> DoubtfulVolumes() const;
  bool Doubtful() const { return !DoubtfulVolumes().empty() || (referenceImage && !referenceImage->doubts.empty()); }
};

/// Aligns every volume rigidly to the reference. If `corrected` is given, the volumes are resampled into it, on that
/// view's grid. NaN and infinite voxels are left out of the alignment, and are NaN in the corrected series, or the fill
/// if that holds integers. The same input gives the same bits on the same back end and machine.
StabilizeResult Stabilize(const SeriesView& series, const StabilizeSettings& settings = {},
                          const std::optional<MutableSeriesView>& corrected = {}, const Context& context = {});

}  // namespace cudafilters
