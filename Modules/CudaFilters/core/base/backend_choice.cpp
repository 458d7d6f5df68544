#include "core/base/backend_choice.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

namespace cudafilters {
namespace {

thread_local BackendWatch* innermostWatch = nullptr;

}  // namespace

double JobCost::HostSeconds(int threads) const {
  constexpr double kScaling = 0.9;
  constexpr double kShortestShare = 5e-5;  // Waking a thread for less work than this gains nothing.
  return work / std::clamp(work / kShortestShare, 1.0, std::pow(threads, kScaling));
}

double JobCost::CudaSeconds(int threads) const {
  constexpr double kHostThreadsPerCard = 500;
  constexpr double kBytesPerLane = 7e9;  // A second, through the staging ring. A lane takes a thread and a megabyte.
  const double lanes = std::clamp<double>(busBytes / 4e6, 1, std::min(threads, 4));
  return latency + work / kHostThreadsPerCard + busBytes / (lanes * kBytesPerLane);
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
  if (RequestedBackend(context.backend) == Backend::Auto && !cost.onDevice && context.stream == nullptr) {
    static std::mutex mutex;
    static StartUpLedger ledger;
    const int threads = ResolveThreads(context.threads);
    const std::lock_guard lock(mutex);
    if (ledger.PrefersHost(cost.HostSeconds(threads), cost.CudaSeconds(threads), CudaHasStarted())) {
      context.backend = Backend::Host;
    }
  }
  context.backend = ResolveBackend(context.backend);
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
