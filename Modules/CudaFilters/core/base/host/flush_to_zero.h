#pragma once

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

namespace cudafilters {

/// While it lives, this thread's results below the least normal number become 0. A recursion that dies away over a
/// black background passes through them, and x86 processors are then many times slower.
class FlushToZero {
 public:
#if defined(__SSE2__)
  FlushToZero() {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  }
  ~FlushToZero() {
    _MM_SET_FLUSH_ZERO_MODE(before_);
  }
#else
  FlushToZero() = default;
#endif
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;

#if defined(__SSE2__)
 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace cudafilters
