#pragma once

#include "core/convolution/convolution.h"
#include "core/resampling/default_interpolation.h"
#include "io/image.h"

namespace cudafilters::cli {

InterpolationChoice DefaultInterpolation(const io::Image& input);

// Each of these treats every volume of `input` by itself, and gives pixels of `type`.

/// Segments survive the interpolations that keep labels. The output keeps the code of the input's space.
io::Image Resampled(const io::Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                    const Context& context);
io::Image Convolved(const io::Image& input, const io::Image& kernel, const ConvolutionSettings& settings,
                    PixelType type, const Context& context);
io::Image Smoothed(const io::Image& input, double sigma, PixelType type, const Context& context);

}  // namespace cudafilters::cli
