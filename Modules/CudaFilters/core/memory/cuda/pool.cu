#include <atomic>
#include <cstdint>
#include <limits>

#include "core/base/cuda/runtime.cuh"
#include "core/memory/launchers.h"

namespace cudafilters {
namespace {

// A pool of our own, so that keeping memory between calls does not change how other libraries' memory is handled.
struct Pool {
  explicit Pool(int device) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    Check(cudaMemPoolCreate(&handle, &properties), "create a memory pool");
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    Check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &keep), "configure the memory pool");
  }

  cudaMemPool_t handle = nullptr;
  std::atomic<std::size_t> live{0};
  std::atomic<std::size_t> limit{0};
};

Pool& CurrentPool() {
  int device = 0;
  Check(cudaGetDevice(&device), "find the current device");
  return PerDevice<Pool>(device);
}

std::size_t FreeOnDevice() {
  std::size_t free = 0;
  std::size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "measure free memory");
  return free;
}

[[noreturn]] void ThrowOutOfMemory(std::size_t needed, std::size_t free) {
  throw OutOfDeviceMemory(Concat("The job needs another ", needed, " bytes of GPU memory and only ", free,
                                 " are free; free some, use smaller images, or choose the host back end."));
}

}  // namespace

void* Allocate(const Cuda& cuda, std::size_t bytes) {
  Pool& pool = PerDevice<Pool>(cuda.device);
  const std::size_t before = pool.live.fetch_add(bytes);
  if (const std::size_t limit = pool.limit; limit != 0 && before + bytes > limit) {
    pool.live -= bytes;
    ThrowOutOfMemory(bytes, limit - std::min(limit, before));
  }
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool.handle, StreamOf(cuda));
  if (status != cudaSuccess) {
    pool.live -= bytes;
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    ThrowOutOfMemory(bytes, FreeOnDevice());
  }
  Check(status, "allocate memory");
  return memory;
}

bool Fits(const Cuda& cuda, std::size_t bytes) {
  const Pool& pool = PerDevice<Pool>(cuda.device);
  const std::size_t wanted = pool.live + bytes;
  if (const std::size_t limit = pool.limit; limit != 0 && wanted > limit) {
    return false;
  }
  std::uint64_t held = 0;
  Check(cudaMemPoolGetAttribute(pool.handle, cudaMemPoolAttrReservedMemCurrent, &held), "measure the memory pool");
  // Asking the driver is slow, and a warm pool seldom has to. A tenth of what is free is left to the driver's own
  // needs.
  return wanted <= held || wanted - held <= FreeOnDevice() / 10 * 9;
}

void Free(const Cuda& cuda, void* memory, std::size_t bytes) noexcept {
  cudaFreeAsync(memory, StreamOf(cuda));
  PerDevice<Pool>(cuda.device).live -= bytes;
}

void FillWithZeros(const Cuda& cuda, void* memory, std::size_t bytes) {
  Check(cudaMemsetAsync(memory, 0, bytes, StreamOf(cuda)), "clear memory");
}

DeviceMemoryUse QueryPool() {
  Pool& pool = CurrentPool();
  std::uint64_t peak = 0;
  Check(cudaMemPoolGetAttribute(pool.handle, cudaMemPoolAttrReservedMemHigh, &peak), "measure the memory pool");
  return {pool.live, peak};
}

void LimitPool(std::size_t bytes) {
  CurrentPool().limit = bytes;
}

void TrimPool() {
  Pool& pool = CurrentPool();
  Check(cudaMemPoolTrimTo(pool.handle, 0), "trim the memory pool");
  std::uint64_t zero = 0;
  Check(cudaMemPoolSetAttribute(pool.handle, cudaMemPoolAttrReservedMemHigh, &zero), "reset the pool's peak");
}

}  // namespace cudafilters
