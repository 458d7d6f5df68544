#pragma once

#include "Testing/Support/scenes.h"
#include "core/registration/metric.h"

namespace cudafilters {

/// The metrics straight from their definitions, in double precision and with none of the library's kernels.
/// `transform` has to keep every fixed voxel between the centres of moving voxels.
double PlainCost(const TestImage& fixed, const TestImage& moving, const Affine& transform, Metric metric, int bins);

}  // namespace cudafilters
