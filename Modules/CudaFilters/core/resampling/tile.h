#pragma once

#include <functional>

#include "core/resampling/samplers.h"

namespace cudafilters::resampling {

/// A part of the output, with everything that it reads on the back end.
struct Tile {
  Job job;  ///< Without its steps and fills, which are uploaded only if a kernel needs them.
  std::vector<Step> steps;
  std::vector<double> fills;
  int dimension = 3;  ///< 2 if no point can leave the input's plane.
  /// Of a slab, in the whole output. Positions are reckoned from the whole's corner, so that they round alike.
  double firstSlice = 0;
};

/// The back end's memory that `SampleTile` takes, beyond a little for the steps and fills.
std::size_t WorkingBytes(const ImageView& input, const ResampleSettings& settings);

/// Fills the tile's output, calling `progress` with fractions below 1.
void SampleTile(const Executor& executor, const Tile& tile, const ResampleSettings& settings,
                const std::function<void(double)>& progress);

}  // namespace cudafilters::resampling
