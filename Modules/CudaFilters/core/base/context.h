#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/base/names.h"

namespace cudafilters {

/// `Auto` follows the environment variable CUDAFILTERS_BACKEND, and otherwise takes the one that should end first.
enum class Backend { Auto, Cuda, Host };
inline std::vector<std::string> NamesOf(Backend /*tag*/) {
  return {"auto", "cuda", "host"};
}

/// How one call runs. A call returns when its work is complete; its callbacks run on the calling thread.
struct Context {
  Backend backend = Backend::Auto;
  void* stream = nullptr;  ///< A `cudaStream_t` of the current device; null gives the call a stream of its own.
  int threads = 0;  ///< Host threads; 0 takes CUDAFILTERS_THREADS, or else all. On one back end it changes no bit.
  std::function<void(double fraction, const std::string& stage)> progress;
  std::function<bool()> cancelled;  ///< Polled during the call, which throws `Cancelled` once it returns true.
};

/// The current CUDA device, or the reason why there is none.
struct CudaStatus {
  bool usable = false;
  std::string reason;  ///< A clause such as "no NVIDIA driver is installed"; empty when usable.
  std::string name;
  int computeCapability = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
  std::size_t memoryBytes = 0;
};

/// Starts CUDA on its first call, which takes a fraction of a second.
CudaStatus QueryCuda();

/// `requested`, or for `Auto` what CUDAFILTERS_BACKEND says.
Backend RequestedBackend(Backend requested);

/// `Cuda` or `Host`. Throws `BackendError` if CUDA is demanded and not usable.
Backend ResolveBackend(Backend requested);

/// The number of host threads that `Context::threads` stands for.
int ResolveThreads(int requested);

/// The library's version, as in "1.2.3".
std::string Version();

}  // namespace cudafilters
