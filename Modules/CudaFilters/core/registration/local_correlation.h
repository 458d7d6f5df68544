#pragma once

#include "core/convolution/fused_filter.h"

// The correlation r of two images on one grid within a window about each voxel, in two passes. The first scores each
// window. The second gathers, from all the windows that a voxel lies in, the exact derivative by its warped value.
// Intensities lie between 0 and 1, and a voxel that is NaN in either image is left out.

namespace cudafilters {

struct LocalPair {
  CUDAFILTERS_HD bool Valid(std::int32_t offset) const { return !std::isnan(fixed[offset] + warped[offset]); }

  const float* fixed;
  const float* warped;
  Int3 size;
};

template <int kWindowRadius>
struct ScoreWindows {
  static constexpr int kChannels = 6;
  static constexpr int kRadius = kWindowRadius;
  static constexpr bool kReplicate = false;

  LocalPair pair;
  float floor;  ///< Added to each variance, so that noise in a flat region counts for little.
  /// 1 if the score is r², which ignores the sign of a contrast. With 0 it is r, and the floor is added to the
  /// covariance too, so that equal images score 1 everywhere and feel no force. A `bool` would not vectorise.
  float squared;
  float* correlations;  ///< 0 for a voxel that is left out.
  /// A window's score changes with a voxel's warped value w, beside the fixed value f, by x·f + y·w + z.
  MutableFieldView coefficients;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const {
    const std::int32_t offset = DenseOffset(voxel, pair.size);
    const float fixed = pair.fixed[offset];
    const float warped = pair.warped[offset];
    const bool valid = !std::isnan(fixed + warped);
    const float f = valid ? fixed : 0;
    const float w = valid ? warped : 0;
    return {valid ? 1.0F : 0.0F, f, w, f * f, w * w, f * w};
  }

  CUDAFILTERS_HD void Store(const Int3& voxel, const Channels<kChannels>& sums) const {
    const std::int32_t offset = DenseOffset(voxel, pair.size);
    const bool valid = pair.Valid(offset);
    const float share = valid ? 1 / sums[0] : 0;
    const float f = share * sums[1];
    const float w = share * sums[2];
    const float ff = share * sums[3] - f * f + floor;
    const float ww = share * sums[4] - w * w + floor;
    const float fw = share * sums[5] - f * w + (1 - squared) * floor;
    const float scale = 1 / std::sqrt(ff * ww);
    const float r = fw * scale;
    const float byFixed = (1 + squared * (2 * r - 1)) * share * scale;
    const float byWarped = -byFixed * fw / ww;
    correlations[offset] = valid ? r : 0;
    coefficients.Set(voxel, {byFixed, byWarped, -byFixed * f - byWarped * w});
  }
};

/// Calls `sink(voxel, slope)` with the derivative of minus the sum of the scores.
template <int kWindowRadius, class Sink>
struct GatherSlopes {
  static constexpr int kChannels = 3;
  static constexpr int kRadius = kWindowRadius;
  static constexpr bool kReplicate = false;

  LocalPair pair;
  FieldView coefficients;
  Sink sink;

  CUDAFILTERS_HD Channels<kChannels> Load(const Int3& voxel) const { return ToChannels(coefficients.At(voxel)); }

  CUDAFILTERS_HD void Store(const Int3& voxel, const Channels<kChannels>& sums) const {
    const std::int32_t offset = DenseOffset(voxel, pair.size);
    const float rise = sums[0] * pair.fixed[offset] + sums[1] * pair.warped[offset] + sums[2];
    sink(voxel, std::isnan(rise) ? 0 : -rise);
  }
};

/// The window of a local metric, and its floor.
template <int kRadius>
struct Window {
  HalfKernels<kRadius> kernels;
  float floor;
};

/// For `Metric::LocalCorrelation`: a box of 7 voxels, and of fewer across thick slices.
Window<3> WideWindow(const Geometry& grid);
/// For `Metric::GradientFields`. In so small a window r is the cosine of the angle between the two gradients.
Window<1> NarrowWindow(const Geometry& grid);

/// The first pass. `coefficients` lies on the pair's grid.
template <int kRadius>
void ScoreAllWindows(const Executor& executor, const Window<kRadius>& window, const LocalPair& pair, bool squared,
                     float* correlations, Field& coefficients);

/// The second pass.
template <int kRadius, class Sink>
void GatherAllSlopes(const Executor& executor, const Window<kRadius>& window, const LocalPair& pair,
                     const Field& coefficients, const Sink& sink) {
  FilterFused(executor, coefficients.grid.size, window.kernels,
              GatherSlopes<kRadius, Sink>{pair, coefficients.view(), sink});
}

/// For each axis, how far a step or a kernel reaches in its voxels: 1 along the finest, less along a coarser one, and 0
/// along an axis of one voxel.
Vec3 AxisScales(const Geometry& grid);

}  // namespace cudafilters
