#pragma once

#include "core/registration/resident_pair.h"

namespace cudafilters {

/// How alike two contrasts are: 1 if what is brighter in one image is brighter in the other at every edge, and -1 if it
/// is always darker. Differences of shape would pass for differences of contrast, so the images are first deformed
/// coarsely, within `region` and after `linear`, by a measure that ignores contrast.
double Likeness(const Executor& executor, const ResidentPair& pair, const Geometry& region, const Affine& linear);

}  // namespace cudafilters
