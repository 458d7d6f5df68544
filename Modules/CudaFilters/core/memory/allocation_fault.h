#pragma once

#include <cstdint>

// For tests of what happens when memory runs out.

namespace cudafilters {

/// While it lives, one of the library's allocations fails: the first if `earlier` is 0, and so on. It counts those of
/// every thread and of both back ends.
class AllocationFault {
 public:
  explicit AllocationFault(std::int64_t earlier);
  ~AllocationFault();
  AllocationFault(const AllocationFault&) = delete;
  AllocationFault& operator=(const AllocationFault&) = delete;

  static bool HasStruck();
  /// Allocators ask this once for each allocation.
  static bool Strikes();
};

}  // namespace cudafilters
