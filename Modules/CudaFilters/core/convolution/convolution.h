#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"

// In this header and gaussian.h, an output's `start` and `size` say which voxels of the input's grid to compute, and
// must lie within the input's. The two may not share memory. Each component of a pixel is filtered by itself. Sums are
// float if both images are, and otherwise double.

namespace cudafilters {

/// `Auto` takes the cheapest by a fixed cost model. `Separable` needs a kernel that is a product of one row an axis.
enum class ConvolutionMethod { Auto, Direct, Separable, Fft };
inline std::vector<std::string> NamesOf(ConvolutionMethod /*tag*/) {
  return {"auto", "direct", "separable", "fft"};
}

/// What lies before the row a b c: a a a, or a constant, or a b c, or c b a.
enum class ConvolutionBoundary { Replicate, Zero, Periodic, Mirror };
inline std::vector<std::string> NamesOf(ConvolutionBoundary /*tag*/) {
  return {"replicate", "zero", "periodic", "mirror"};
}

struct ConvolutionSettings {
  ConvolutionMethod method = ConvolutionMethod::Auto;
  ConvolutionBoundary boundary = ConvolutionBoundary::Replicate;
  double outside = 0;      ///< The constant of the boundary `Zero`.
  bool normalize = false;  ///< Divides the kernel by its signed sum.
  bool truncate = false;   ///< Integer outputs are cut toward zero, as in ITK, and not rounded. Both clamp.
};

struct ConvolutionResult {
  Backend backend;
  ConvolutionMethod method;  ///< Never `Auto`.
};

/// Convolves as ITK does: the kernel is flipped, its centre is at size / 2, and its spacing is ignored. An output with
/// the input's geometry gives ITK's SAME, and one with an inner part of it its VALID. A voxel that is not finite spoils
/// the kernel's footprint, or whole slices if `Fft` is demanded.
ConvolutionResult Convolve(const ImageView& input, const ImageView& kernel, const MutableImageView& output,
                           const ConvolutionSettings& settings = {}, const Context& context = {});

struct AxisConvolutionSettings {
  std::array<std::vector<double>, 3> kernels{{{1}, {1}, {1}}};  ///< For x, y and z.
  std::array<ConvolutionBoundary, 3> boundaries{};
  double outside = 0;     ///< The constant of the boundary `Zero`.
  bool truncate = false;  ///< Cuts to an integer output's type after each pass, as ITK's discrete Gaussian does.
};

/// Convolves along z, y and x in turn.
Backend ConvolveAxes(const ImageView& input, const MutableImageView& output, const AxisConvolutionSettings& settings,
                     const Context& context = {});

}  // namespace cudafilters
