#pragma once

#include "core/base/context.h"
#include "io/image.h"

namespace cudafilters::cli::slicer {

/// The largest connected part above Otsu's threshold, closed by a ball of radius `closing`, without its holes, and
/// grown by `margin`. Both lengths are physical, and are rounded up to whole voxels along each axis.
io::Image FindForeground(const io::Image& image, double closing, double margin, const Context& context);

/// The centre of mass, where a voxel weighs its excess over the least value, or in a mask 1 unless it is zero.
Vec3 CentreOfMass(const io::Image& image, bool mask);

}  // namespace cudafilters::cli::slicer
