#pragma once

#include "core/image/resident_image.h"
#include "core/resampling/resample.h"

namespace cudafilters {

/// `Resample` for images that are already on the executor. It reports no progress, and the caller delivers the output.
void Resample(const Executor& executor, const ResidentImage& input, const ResidentOutput& output,
              const ResampleSettings& settings);

}  // namespace cudafilters
