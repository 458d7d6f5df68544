#include "core/memory/device_memory.h"

#include "core/memory/launchers.h"

namespace cudafilters {

DeviceMemoryUse QueryDeviceMemory() {
  if constexpr (kBuiltWithCuda) {
    if (QueryCuda().usable) {
      return QueryPool();
    }
  }
  return {};
}

BusTraffic QueryBusTraffic() {
  if constexpr (kBuiltWithCuda) {
    return QueryCopies();
  }
  return {};
}

void SetDeviceMemoryLimit([[maybe_unused]] std::size_t bytes) {
  if constexpr (kBuiltWithCuda) {
    if (QueryCuda().usable) {
      LimitPool(bytes);
    }
  }
}

void ReleaseDeviceMemory() {
  if constexpr (kBuiltWithCuda) {
    if (QueryCuda().usable) {
      TrimPool();
    }
  }
}

}  // namespace cudafilters
