#pragma once

#include "core/pictures/picture.h"
#include "core/points/alignment.h"

namespace cudafilters {

/// The fixed points with the moving ones before and after alignment, and the distances that remain, seen along each
/// axis.
Picture DrawPointOverlay(const std::vector<Vec3>& fixed, const std::vector<Vec3>& moving,
                         const std::vector<Vec3>& aligned, const AlignmentResult& result);

}  // namespace cudafilters
