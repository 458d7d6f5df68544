#pragma once

#include <mutex>

namespace cudafilters::io {

/// ITK's writers take turns under this lock. The first of a transform adds to the list of factories that all of them
/// search, and the HDF5 and NRRD libraries keep global state.
inline std::unique_lock<std::mutex> LockWriters() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

}  // namespace cudafilters::io
