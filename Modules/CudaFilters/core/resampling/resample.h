#pragma once

#include <optional>

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// `Texture` is linear interpolation in float with the 8-bit weights of a GPU's texture unit. `Label` gives the label
/// with the largest linear weight, and the lowest label on a tie.
enum class Interpolation { Nearest, Linear, Texture, BSpline, Sinc, Label };
inline std::vector<std::string> NamesOf(Interpolation /*tag*/) {
  return {"nearest", "linear", "texture", "bspline", "sinc", "label"};
}

enum class SincWindow { Hamming, Cosine, Welch, Lanczos, Blackman };
inline std::vector<std::string> NamesOf(SincWindow /*tag*/) {
  return {"hamming", "cosine", "welch", "lanczos", "blackman"};
}

constexpr int kMaxSplineOrder = 5;
constexpr int kMaxSincRadius = 8;

/// What decides the last bit of an index in ITK, and so the side to which a point midway between two voxels falls.
struct ItkTies {
  Mat3 physicalToIndex;       ///< The input's matrix, as ITK inverted it.
  std::int64_t rowStart = 0;  ///< The first x index of the whole output, of which a view may be a part.
  std::int64_t rowLength = 1;
};

struct ResampleSettings {
  TransformChain transform{};  ///< Maps the output's physical points to the input's. An `Affine` converts to one.
  Interpolation interpolation = Interpolation::Linear;
  double fill = 0;                       ///< For points outside the input.
  std::vector<double> componentFills{};  ///< If not empty, it replaces `fill` with a value for each component.
  bool extrapolate = false;              ///< Points outside the input take its nearest voxel, and not the fill.
  int splineOrder = 3;
  SincWindow sincWindow = SincWindow::Lanczos;
  int sincRadius = 3;
  /// Truncates integers towards zero instead of rounding them, and turns a float infinity into the largest float.
  bool castLikeItk = false;
  std::optional<ItkTies> ties{};
  /// A B-spline carries a NaN through the whole image, and not only to the points whose support holds it.
  bool spreadNaNLikeItk = false;
};

/// Fills `output` from `input`, which must not share memory, and returns the back end that did it. Each component is
/// interpolated on its own: float input in float, and all else in double. Integer output is clamped.
Backend Resample(const ImageView& input, const MutableImageView& output, const ResampleSettings& settings,
                 const Context& context = {});

/// `Index` is ITK's continuous index, which counts the input's start index and takes no transform.
enum class PointSpace { Physical, Index };

/// Like `Resample`, but at given points. `points` has a float or double component for each axis of the input, and the
/// size of `values`: n × 1 × 1 for a plain list. Where those two lie in space does not matter.
Backend InterpolateAt(const ImageView& input, const ImageView& points, PointSpace space, const MutableImageView& values,
                      const ResampleSettings& settings, const Context& context = {});

/// A part of the input, with its place in space, from which `Resample` gives the same output as from all of it. It is
/// never empty, and it is all of the input for a B-spline or under a transform that is not linear.
Geometry RequiredInput(const Geometry& input, const Geometry& output, const ResampleSettings& settings);

}  // namespace cudafilters
