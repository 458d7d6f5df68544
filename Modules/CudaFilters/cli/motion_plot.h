#pragma once

#include "cli/picture.h"
#include "core/motion/stabilize.h"

namespace cudafilters::cli {

/// The shifts, the turns and the framewise displacement of each volume, with doubtful volumes shaded.
Picture Plot(const StabilizeResult& result);

}  // namespace cudafilters::cli
