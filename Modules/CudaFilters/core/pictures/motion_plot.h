#pragma once

#include "core/motion/stabilize.h"
#include "core/pictures/picture.h"

namespace cudafilters {

/// The shifts, the turns and the framewise displacement of each volume, with doubtful volumes shaded.
Picture Plot(const StabilizeResult& result);

}  // namespace cudafilters
