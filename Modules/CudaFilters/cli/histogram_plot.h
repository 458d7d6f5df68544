#pragma once

#include "core/histogram/histogram.h"
#include "core/pictures/picture.h"

namespace cudafilters::cli {

// Counts are on a logarithmic scale, since a scan's background outnumbers all else. Where several bins share a pixel,
// it shows the fullest.

Picture Plot(const Histogram& histogram);
/// The first image's values run to the right, and the second's upwards.
Picture Plot(const JointHistogram& histogram);

}  // namespace cudafilters::cli
