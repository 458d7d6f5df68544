#pragma once

#include "core/image/volume.h"
#include "core/resampling/resident_resample.h"

namespace cudafilters {

ImageView ViewOf(const Executor& executor, const Volume& volume);

/// The image on another grid, with NaN outside.
Volume Interpolated(const Executor& executor, const ResidentImage& image, const Geometry& grid,
                    const TransformChain& chain, Interpolation interpolation);

/// The same for a volume, linearly.
Volume Regrid(const Executor& executor, const Volume& volume, const Geometry& grid);

/// The same by a cubic B-spline, which blurs far less than linear interpolation. Beside NaN it is linear.
Volume SharplyWarped(const Executor& executor, const ImageView& image, const Geometry& grid,
                     const TransformChain& chain = {});

/// Leaves out of a volume what another on its grid lacks.
void CopyHoles(const Executor& executor, const Volume& from, Volume& to);

/// Keeps a cubic interpolation from ringing into a blank background, or beyond the image's range.
struct TameCubic {
  const float* linear;
  float lowest;
  float highest;
  float* cubic;

  CUDAFILTERS_HD void operator()(std::int64_t i) const {
    const bool sound = std::isfinite(cubic[i]) && linear[i] > lowest;
    cubic[i] = sound ? std::min(std::max(cubic[i], lowest), highest) : linear[i];
  }
};

}  // namespace cudafilters
