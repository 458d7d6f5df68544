#pragma once

#include <string>

#include "core/base/context.h"

namespace cudafilters {

constexpr bool kBuiltWithCuda = CUDAFILTERS_WITH_CUDA;

// A launcher is declared twice, taking `Host` or `Cuda` first, and defined in its topic's host/ or cuda/ folder.

struct Host {
  int threads = 1;
};

struct Workspace;

struct Cuda {
  void* stream = nullptr;
  Workspace* workspace = nullptr;
  int device = 0;
  int multiprocessors = 0;
  int sharedBytesPerBlock = 0;  ///< The most that a kernel may opt in to.
  int threads = 1;              ///< Host threads that fill the staging buffers.
  bool startsEarly = false;     ///< Whether a kernel can be started while the one before it still runs.
};

CudaStatus QueryCurrentDevice();
Cuda OpenCuda(void* stream, int threads);
void CloseCuda(const Cuda& cuda) noexcept;
void Synchronize(const Cuda& cuda);

/// A `Context` with its choices made. It lives for one call, and outlives every `Buffer` made on it.
class Executor {
 public:
  explicit Executor(Context context);
  ~Executor();
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  Backend backend() const { return backend_; }
  const Host& host() const { return host_; }
  std::string DeviceName() const;

  /// Calls `launch` with the `Host` or the `Cuda` in use. A build without CUDA never instantiates the latter.
  template <class Launch>
  decltype(auto) Dispatch(const Launch& launch) const {
    if constexpr (kBuiltWithCuda) {
      if (backend_ == Backend::Cuda) {
        return launch(cuda_);
      }
    }
    return launch(host_);
  }

  /// Waits for all queued work.
  void Wait() const;
  void ThrowIfCancelled() const;
  /// Reports progress, and throws if the call has been cancelled.
  void Progress(double fraction, const std::string& stage) const;

 private:
  Context context_;
  Backend backend_;
  Host host_;
  Cuda cuda_;
};

}  // namespace cudafilters
