#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

namespace cudafilters {

/// What would cost a small call more to make than to use. An executor borrows one for its life, and hands it on with
/// no work under way, so the next may use it on any stream.
struct Workspace {
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  std::atomic<bool> busy{false};  ///< Whether work may have been queued since the stream was last waited for.
  cudaStream_t ownStream = nullptr;
  std::size_t mostKept = 0;

  std::recursive_mutex mutex;   ///< For the members below.
  std::vector<Block> kept;      ///< Small buffers that have been freed, the oldest first.
  char* pinned = nullptr;       ///< Small copies pass through this,
  std::size_t pinnedInUse = 0;  ///< and hold their part of it until the stream is waited for.
};

/// Visits those of a device that no executor has.
void ForEachIdleWorkspace(int device, const std::function<void(Workspace&)>& visit);

}  // namespace cudafilters
