#pragma once

#include <functional>

#include "core/base/executor.h"
#include "core/image/image_view.h"

namespace cudafilters {

/// A job whose output can be made a slab of slices at a time.
struct SlabJob {
  ImageView input;
  MutableImageView output;
  /// How many of the input's slices, from the first, it takes to reach the last that this part of the output reads.
  std::function<std::int64_t(const Geometry& slab)> slicesRead;
  /// Both views are on the device. `done` is the share of the output that is made once this slab is.
  std::function<void(const ImageView& input, const MutableImageView& slab, double done)> fill;
  std::int64_t grain = 1;  ///< Slabs start at multiples of this many slices.
  /// The device memory that `fill` takes for a slab of this size.
  std::function<std::size_t(const Index3& size)> scratchBytes;
};

/// Runs the job while its input is still going to the device and its output is already coming back. Returns false, and
/// does nothing, unless both are large, dense, in host memory and fit on the device. They have to be valid.
bool TryInSlabs(const Executor& executor, const SlabJob& job);

}  // namespace cudafilters
