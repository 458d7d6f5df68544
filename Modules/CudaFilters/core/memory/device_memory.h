#pragma once

#include <cstddef>

// The library draws device memory from one pool for each device, and keeps it between calls. These functions act on
// the current device's pool, and do nothing where CUDA is not usable.

namespace cudafilters {

struct DeviceMemoryUse {
  std::size_t liveBytes = 0;  ///< In buffers that exist now.
  std::size_t peakBytes = 0;  ///< The most that the pool has held since the last release, its idle part included.
};

DeviceMemoryUse QueryDeviceMemory();

/// Bytes that the library has copied to and from all devices in this process.
struct BusTraffic {
  std::size_t uploadedBytes = 0;
  std::size_t downloadedBytes = 0;
};

BusTraffic QueryBusTraffic();

/// Caps the bytes in live buffers; 0 lifts the cap. Filters tile to stay under it, and any other job that needs more
/// throws `OutOfDeviceMemory`.
void SetDeviceMemoryLimit(std::size_t bytes);

/// Returns the pool's idle memory to the driver, and restarts `peakBytes`. A metric or another object that is
/// still alive keeps up to 4 MiB of it.
void ReleaseDeviceMemory();

}  // namespace cudafilters
