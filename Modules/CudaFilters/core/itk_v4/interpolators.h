#pragma once

#include "core/resampling/resample.h"

// The interpolators of ITK that only its drop-in resampler offers.

namespace cudafilters {

struct ItkInterpolator {
  enum class Kind {
    SincOverZeros,  ///< The settings' windowed sinc, with 0 beyond the edge.
    Gaussian,       ///< The mean of the voxels, each weighted by the Gaussian's integral over it.
    GaussianLabel   ///< The value that has most of that weight. Of equal ones, the first to get there in scan order.
  };
  static constexpr double kLongestReach = 15;  ///< Of a Gaussian, in voxels.

  Kind kind = Kind::SincOverZeros;
  Vec3 sigma{{1, 1, 1}};   ///< In physical units.
  double alpha = 1;        ///< Where the Gaussian is cut, in sigmas.
  double logRootOfPi = 0;  ///< As ITK's log-gamma function approximates it.

  /// Whether `Resample` takes it for an image of this spacing.
  bool Suits(const Vec3& spacing, int dimension) const;
};

/// `Resample` for a scalar input, by this interpolator instead of the settings' own. It does not tile, so under `Auto`
/// a job that does not fit on the device runs on the host.
void Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
              const ItkInterpolator& interpolator, const Context& context = {});

}  // namespace cudafilters
