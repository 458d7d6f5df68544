#pragma once

#include "core/convolution/convolution.h"
#include "core/motion/series.h"
#include "core/resampling/default_interpolation.h"
#include "io/image.h"

namespace cudafilters::cli {

/// The volumes of an image with this layout. ITK reads the list axis of a NRRD file, which is how Slicer stores a
/// sequence, as components, so those count as volumes unless they are a colour's.
template <class Data>
BasicSeriesView<Data> VolumesOf(BasicImageView<Data> first, const formats::Layout& layout) {
  if (layout.Volumes() > 1 || layout.IsColour()) {
    return {first, layout.Volumes(), first.geometry.Voxels() * layout.components};
  }
  first.pixels.components = 1;
  return {first, layout.components, 1};
}

InterpolationChoice DefaultInterpolation(const io::Image& input);

// Each of these treats every volume of `input` by itself, and gives pixels of `type`.

/// Segments survive the interpolations that keep labels. The output keeps the code of the input's space.
io::Image Resampled(const io::Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                    const Context& context);
io::Image Convolved(const io::Image& input, const io::Image& kernel, const ConvolutionSettings& settings,
                    PixelType type, const Context& context);
io::Image Smoothed(const io::Image& input, double sigma, PixelType type, const Context& context);

}  // namespace cudafilters::cli
