#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/base/executor.h"

namespace cudafilters {

/// An upload, kernels and a download that overlap. The bus carries both directions at once.
struct Relay {
  struct Leg {
    void* to = nullptr;
    const void* from = nullptr;
    std::size_t bytes = 0;
  };
  struct Step {
    std::size_t reads;      ///< It needs the upload this far.
    std::size_t completes;  ///< After it, the download's source is final this far.
  };

  Leg upload{};
  Leg download{};
  std::vector<Step> steps{};                     ///< With none, the download waits for nothing.
  std::function<void(std::size_t step)> work{};  ///< Called for each step in order, on the calling thread.
};

/// Starts after the stream's queued work, and returns when all is done. Several threads share the copies.
void RunRelay(const Cuda& cuda, const Relay& relay);

}  // namespace cudafilters
