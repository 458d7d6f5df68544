#pragma once

#include "core/convolution/convolution.h"
#include "core/resampling/resample.h"
#include "io/image.h"

// Each of these treats every volume of `input` by itself, and gives pixels of `type`.

namespace cudafilters::cli {

/// Segments survive the interpolations that keep labels.
io::Image Resampled(const io::Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                    const Context& context);
io::Image Convolved(const io::Image& input, const io::Image& kernel, const ConvolutionSettings& settings,
                    PixelType type, const Context& context);
io::Image Smoothed(const io::Image& input, double sigma, PixelType type, const Context& context);

}  // namespace cudafilters::cli
