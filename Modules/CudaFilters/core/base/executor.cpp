#include "core/base/executor.h"

#include <utility>

namespace cudafilters {

Executor::Executor(Context context)
    : context_(std::move(context)),
      backend_(ResolveBackend(context_.backend)),
      host_{ResolveThreads(context_.threads)} {
  if constexpr (kBuiltWithCuda) {
    if (backend_ == Backend::Cuda) {
      cuda_ = OpenCuda(context_.stream, host_.threads);
    }
  }
}

Executor::~Executor() {
  if constexpr (kBuiltWithCuda) {
    if (backend_ == Backend::Cuda) {
      CloseCuda(cuda_);
    }
  }
}

std::string Executor::DeviceName() const {
  return backend_ == Backend::Cuda ? QueryCuda().name
                                   : Concat("CPU, ", host_.threads, host_.threads == 1 ? " thread" : " threads");
}

void Executor::Wait() const {
  if constexpr (kBuiltWithCuda) {
    if (backend_ == Backend::Cuda) {
      Synchronize(cuda_);
    }
  }
}

void Executor::ThrowIfCancelled() const {
  if (context_.cancelled && context_.cancelled()) {
    throw Cancelled();
  }
}

void Executor::Progress(double fraction, const std::string& stage) const {
  if (context_.progress) {
    context_.progress(fraction, stage);
  }
  ThrowIfCancelled();
}

}  // namespace cudafilters
