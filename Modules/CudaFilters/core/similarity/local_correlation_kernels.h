#pragma once

#include "core/convolution/fused_filter.h"
#include "core/similarity/pose_sums.h"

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

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& sums) const {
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
    return [=] {
      correlations[offset] = valid ? r : 0;
      coefficients.Set(voxel, {byFixed, byWarped, -byFixed * f - byWarped * w});
    };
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

  CUDAFILTERS_HD auto Finish(const Int3& voxel, const Channels<kChannels>& sums) const {
    const std::int32_t offset = DenseOffset(voxel, pair.size);
    const float rise = sums[0] * pair.fixed[offset] + sums[1] * pair.warped[offset] + sums[2];
    return sink(voxel, std::isnan(rise) ? 0 : -rise);
  }
};

struct PlaceVoxel {
  const float* probe;
  Affine indexToFrame;
  MutableFieldView points;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const bool usable = !std::isnan(probe[DenseOffset(ToInt3(voxel), points.size)]);
    points.Set(ToInt3(voxel), usable ? ToFloat3(indexToFrame(ToVec3(voxel))) : Float3{kNaN, kNaN, kNaN});
  }
};

struct WarpPoint {
  FieldView points;
  VolumeView target;
  const Placement* placement;
  float* warped;

  CUDAFILTERS_HD void operator()(const Index3& voxel) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), points.size);
    warped[offset] = placement->Interpolate(target, points.x[offset], points.y[offset], points.z[offset]).value;
  }
};

struct StoreSlope {
  float* slopes;
  Int3 size;

  CUDAFILTERS_HD auto operator()(const Int3& voxel, float slope) const {
    return [=] { slopes[DenseOffset(voxel, size)] = slope; };
  }
};

/// Turns the moments of the correlations into a `Match`, and into the weights that make the gradient one of a mean.
struct SummarizeCorrelations {
  const double* partials;
  int parts;
  float* weights;
  Match* match;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t pose) const {
    constexpr double kCentre = MomentTerms::kCentre;
    const auto sums = TotalOf<MomentTerms::kCount>(team, partials, parts, pose);
    if (team.rank == 0) {
      const double n = std::max(sums[0], 1.0);
      *match = {-(sums[3] + 2 * kCentre * sums[1] + kCentre * kCentre * sums[0]) / n, sums[0]};
      weights[0] = static_cast<float>(1 / n);
    }
  }
};

struct SumCorrelations {
  struct Result {
    CUDAFILTERS_HD void Merge(const Result& other) {
      count += other.count;
      sum += other.sum;
      squares += other.squares;
      signedSquares += other.signedSquares;
    }

    double count = 0;
    double sum = 0;
    double squares = 0;
    double signedSquares = 0;
  };

  LocalPair pair;
  const float* correlations;

  CUDAFILTERS_HD void operator()(const Index3& voxel, Result& result) const {
    const std::int32_t offset = DenseOffset(ToInt3(voxel), pair.size);
    const float r = correlations[offset];
    result.Merge({pair.Valid(offset) ? 1.0 : 0.0, r, r * r, r * std::abs(r)});
  }
};

}  // namespace cudafilters
