#pragma once

#include <cstddef>

#include "core/base/executor.h"
#include "core/memory/device_memory.h"

namespace cudafilters {

// Device memory is allocated and freed in stream order.
void* Allocate(const Host& host, std::size_t bytes);
void* Allocate(const Cuda& cuda, std::size_t bytes);
void Free(const Host& host, void* memory, std::size_t bytes) noexcept;
void Free(const Cuda& cuda, void* memory, std::size_t bytes) noexcept;

/// Whether buffers of this many bytes in all can be expected to fit beside those that exist. A job that does not is
/// tiled.
bool Fits(const Host& host, std::size_t bytes);
bool Fits(const Cuda& cuda, std::size_t bytes);

inline bool Fits(const Executor& executor, std::size_t bytes) {
  return executor.Dispatch([&](const auto& on) { return Fits(on, bytes); });
}

/// Makes the first touch of a large range of host memory many times cheaper.
void AdviseHugePages(void* memory, std::size_t bytes);

void FillWithZeros(const Host& host, void* memory, std::size_t bytes);
void FillWithZeros(const Cuda& cuda, void* memory, std::size_t bytes);

// Copies between the caller's host memory and the back end's. On return the host memory is done with.
void CopyIn(const Host& host, void* destination, const void* source, std::size_t bytes);
void CopyIn(const Cuda& cuda, void* destination, const void* source, std::size_t bytes);
void CopyOut(const Host& host, void* destination, const void* source, std::size_t bytes);
void CopyOut(const Cuda& cuda, void* destination, const void* source, std::size_t bytes);

DeviceMemoryUse QueryPool();
BusTraffic QueryCopies();
void LimitPool(std::size_t bytes);
void TrimPool();

}  // namespace cudafilters
