#include "core/image/backend_choice.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/base/card_rates.h"
#include "core/base/cuda_started.h"
#include "core/base/fallback.h"

namespace cudafilters {
namespace {

thread_local BackendWatch* innermostWatch = nullptr;

}  // namespace

double JobCost::HostSeconds(int threads) const {
  constexpr double kScaling = 0.9;
  constexpr double kWakeSeconds = 2e-4;
  return std::min(work, kWakeSeconds + work / std::pow(threads, kScaling));
}

double JobCost::CudaSeconds(int threads) const {
  constexpr double kHostThreadsPerCard = 500;
  // Several threads share a large copy.
  const double bytesPerSecond = busBytes > 8e6 && threads > 1 ? 22e9 : 10e9;
  const CardRates card = QueryCardRates();
  const double slowness = std::max(card.MemorySlowness(), card.ArithmeticSlowness(true));
  return latency + slowness * work / kHostThreadsPerCard + busBytes / bytesPerSecond;
}

bool StartUpLedger::PrefersHost(double hostSeconds, double cudaSeconds, bool cudaHasStarted) {
  const double loss = hostSeconds - cudaSeconds;
  if (loss <= 0) {
    return true;
  }
  if (cudaHasStarted || !(lost_ + loss < kStartSeconds)) {
    return false;
  }
  lost_ += loss;
  return true;
}

Context Settle(Context context, const JobCost& cost) {
  const bool free = RequestedBackend(context.backend) == Backend::Auto && !cost.onDevice;
  if (free && context.stream == nullptr) {
    static std::mutex mutex;
    static StartUpLedger ledger;
    const int threads = ResolveThreads(context.threads);
    const std::lock_guard lock(mutex);
    if (ledger.PrefersHost(cost.HostSeconds(threads), cost.CudaSeconds(threads), CudaHasStarted())) {
      context.backend = Backend::Host;
    }
  }
  context.backend = ResolveBackend(context.backend);
  if (free && context.backend == Backend::Cuda && cost.cudaLack != nullptr) {
    if (const std::string lack = cost.cudaLack(); !lack.empty()) {
      NoteFallback(lack);
      context.backend = Backend::Host;
    }
  }
  BackendWatch::Note(context.backend);
  return context;
}

BackendWatch::BackendWatch() : outer_(std::exchange(innermostWatch, this)) {}

BackendWatch::~BackendWatch() {
  innermostWatch = outer_;
}

void BackendWatch::Note(Backend backend) {
  for (BackendWatch* watch = innermostWatch; watch != nullptr; watch = watch->outer_) {
    watch->used_ = watch->used_ == Backend::Cuda ? Backend::Cuda : backend;
  }
}

}  // namespace cudafilters
