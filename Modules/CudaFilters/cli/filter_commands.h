#pragma once

#include "cli/files/image.h"
#include "core/convolution/convolution.h"
#include "core/resampling/resample.h"

// Each of these treats every volume of `input` by itself, and gives pixels of `type`.

namespace cudafilters::cli {

/// Segments survive the interpolations that keep labels.
Image Resampled(const Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                const Context& context);
Image Convolved(const Image& input, const Image& kernel, const ConvolutionSettings& settings, PixelType type,
                const Context& context);
Image Smoothed(const Image& input, double sigma, PixelType type, const Context& context);

}  // namespace cudafilters::cli
