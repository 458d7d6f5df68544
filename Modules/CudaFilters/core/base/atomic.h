#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "core/base/portability.h"

namespace cudafilters {

/// For integers of 32 or 64 bits. Returns the value before.
template <class T>
CUDAFILTERS_HD T AddAtomically(T* sum, std::common_type_t<T> term) {
#if defined(__CUDA_ARCH__)
  using Word = std::conditional_t<sizeof(T) == sizeof(unsigned), unsigned, unsigned long long>;
  return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(sum), static_cast<Word>(term)));
#else
  static_assert(sizeof(std::atomic<T>) == sizeof(T));
  return reinterpret_cast<std::atomic<T>*>(sum)->fetch_add(term, std::memory_order_relaxed);
#endif
}

}  // namespace cudafilters
