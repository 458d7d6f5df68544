#include "core/base/fallback.h"

#include <mutex>
#include <set>
#include <utility>

namespace cudafilters {
namespace {

struct Fallbacks {
  std::mutex mutex;
  std::set<std::string> known{kNoCudaBuild, kNoDriver, kNoGpu};
  std::string notice;
};

Fallbacks& FallbacksOfProcess() {
  static Fallbacks fallbacks;
  return fallbacks;
}

}  // namespace

void NoteFallback(const std::string& reason) {
  Fallbacks& fallbacks = FallbacksOfProcess();
  const std::lock_guard lock(fallbacks.mutex);
  if (fallbacks.known.insert(reason).second) {
    fallbacks.notice = "The GPU was not used because " + reason + "; mend that, or choose the host back end.";
  }
}

std::string TakeFallbackNotice() {
  Fallbacks& fallbacks = FallbacksOfProcess();
  const std::lock_guard lock(fallbacks.mutex);
  return std::exchange(fallbacks.notice, {});
}

}  // namespace cudafilters
