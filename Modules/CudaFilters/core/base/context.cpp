#include "core/base/context.h"

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#endif

#include "core/base/card_rates.h"
#include "core/base/cuda_started.h"
#include "core/base/executor.h"
#include "core/base/fallback.h"

namespace cudafilters {
namespace {

constexpr int kMaxThreads = 256;

std::atomic<bool> cudaHasStarted{false};

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A batch scheduler confines a job to some of the machine's cores, which hardware_concurrency does not see.
int UsableCores() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) {
    return CPU_COUNT(&cores);
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

bool CudaHasStarted() {
  return cudaHasStarted;
}

CudaStatus QueryCuda() {
  cudaHasStarted = true;
  if constexpr (kBuiltWithCuda) {
    return QueryCurrentDevice();
  }
  CudaStatus status;
  status.reason = kNoCudaBuild;
  return status;
}

CardRates QueryCardRates() {
  if constexpr (kBuiltWithCuda) {
    if (cudaHasStarted) {
      return RatesOfCurrentDevice();
    }
  }
  return {};
}

Backend RequestedBackend(Backend requested) {
  const std::string name = Environment("CUDAFILTERS_BACKEND");
  return requested == Backend::Auto && !name.empty() ? ParseName<Backend>(name, "CUDAFILTERS_BACKEND") : requested;
}

Backend ResolveBackend(Backend requested) {
  requested = RequestedBackend(requested);
  if (requested == Backend::Host) {
    return Backend::Host;
  }
  const CudaStatus status = QueryCuda();
  if (!status.usable && requested == Backend::Cuda) {
    throw BackendError(Concat("The cuda back end is not usable because ", status.reason,
                              "; choose the back end auto or host to run on the CPU."));
  }
  if (!status.usable) {
    NoteFallback(status.reason);
  }
  return status.usable ? Backend::Cuda : Backend::Host;
}

int ResolveThreads(int requested) {
  if (const std::string text = Environment("CUDAFILTERS_THREADS"); requested <= 0 && !text.empty()) {
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, requested).ptr != end || requested <= 0) {
      throw InputError(Concat("CUDAFILTERS_THREADS cannot be '", text, "'; give a whole number above zero."));
    }
  }
  // These belong to other libraries, which may accept more. OpenMP's is a list, whose first number is the outer
  // level's.
  for (const char* name : {"ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS", "OMP_NUM_THREADS"}) {
    if (const std::string text = Environment(name); requested <= 0) {
      std::from_chars(text.data(), text.data() + text.size(), requested);
    }
  }
  return std::clamp(requested > 0 ? requested : UsableCores(), 1, kMaxThreads);
}

std::string Version() {
  return CUDAFILTERS_VERSION;
}

}  // namespace cudafilters
