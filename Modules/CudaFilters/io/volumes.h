#pragma once

#include "io/image.h"

namespace cudafilters::io {

/// One volume, with the values of all of the series' volumes side by side in each voxel.
Image WithVolumesAsComponents(const Image& series);

}  // namespace cudafilters::io
