#pragma once

#include "core/histogram/samples.h"

namespace cudafilters {

/// The host works through samples in blocks: a vectorised loop interpolates a block, and a second loop consumes it.
constexpr int kBlockSamples = 256;

template <class T>
using Block = std::array<T, kBlockSamples>;

/// At most `count` samples from `first` on.
inline SampleSpan Slice(const SampleSpan& samples, std::int64_t first, std::int64_t count) {
  return {samples.x + first, samples.y + first, samples.z + first, samples.value + first,
          std::min(count, samples.count - first)};
}

}  // namespace cudafilters
