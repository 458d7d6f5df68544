#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>

#include "core/base/cuda/runtime.cuh"
#include "core/memory/allocation_fault.h"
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

// The driver's allocation and release take as long as a small kernel, so a workspace keeps buffers up to this size.
constexpr std::size_t kLargestKept = 256 << 10;

Pool& CurrentPool() {
  return PerDevice<Pool>(CurrentDevice());
}

// Only one of the very size serves, so that compute-sanitizer still sees an access past the end.
void* TakeKept(Workspace& workspace, std::size_t bytes) {
  const std::lock_guard lock(workspace.mutex);
  std::vector<Workspace::Block>& kept = workspace.kept;
  const auto found = std::find_if(kept.rbegin(), kept.rend(), [&](const auto& block) { return block.bytes == bytes; });
  if (found == kept.rend()) {
    return nullptr;
  }
  void* const memory = found->memory;
  kept.erase(std::next(found).base());
  return memory;
}

// Returns the memory that has to go back to the pool instead, if any.
void* Keep(Workspace& workspace, void* memory, std::size_t bytes) {
  if (bytes > kLargestKept || workspace.mostKept == 0) {
    return memory;
  }
  const std::lock_guard lock(workspace.mutex);
  std::vector<Workspace::Block>& kept = workspace.kept;
  void* oldest = nullptr;
  if (kept.size() == workspace.mostKept) {
    oldest = kept.front().memory;
    kept.erase(kept.begin());
  }
  kept.push_back({memory, bytes});
  return oldest;
}

std::size_t FreeOnDevice() {
  std::size_t free = 0;
  std::size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "measure free memory");
  return free;
}

// What the pool holds idle and the driver has free, or only the first if that covers `wanted`: asking the driver is
// slow.
std::size_t Available(const Pool& pool, std::size_t live, std::size_t wanted) {
  std::uint64_t held = 0;
  Check(cudaMemPoolGetAttribute(pool.handle, cudaMemPoolAttrReservedMemCurrent, &held), "measure the memory pool");
  const std::size_t idle = held - std::min<std::size_t>(held, live);
  return wanted <= idle ? idle : idle + FreeOnDevice();
}

[[noreturn]] void ThrowOutOfMemory(std::size_t needed, std::size_t free) {
  throw OutOfDeviceMemory(Concat("The job needs another ", needed, " bytes of GPU memory and only ", free,
                                 " are free; free some, use smaller images, or choose the host back end."));
}

// `live` bytes are in other buffers.
void* Draw(const Cuda& cuda, const Pool& pool, std::size_t live, std::size_t bytes) {
  if (const std::size_t limit = pool.limit; limit != 0 && live + bytes > limit) {
    ThrowOutOfMemory(bytes, limit - std::min(limit, live));
  }
  const bool struck = AllocationFault::Strikes();
  if (void* const kept = struck ? nullptr : TakeKept(*cuda.workspace, bytes)) {
    return kept;
  }
  // On its way to refusing a request the driver fills the pool with all that the card has, and starves other processes.
  if (const std::size_t available = Available(pool, live, bytes); bytes > available) {
    ThrowOutOfMemory(bytes, available);
  }
  void* memory = nullptr;
  const cudaError_t status =
      struck ? cudaErrorMemoryAllocation : cudaMallocFromPoolAsync(&memory, bytes, pool.handle, StreamOf(cuda));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    Check(cudaMemPoolTrimTo(pool.handle, 0), "trim the memory pool");
    ThrowOutOfMemory(bytes, FreeOnDevice());
  }
  Check(status, "allocate memory");
  return memory;
}

}  // namespace

void* Allocate(const Cuda& cuda, std::size_t bytes) {
  Pool& pool = PerDevice<Pool>(cuda.device);
  try {
    // Counted first, so that calls on other threads cannot pass the limit together.
    return Draw(cuda, pool, pool.live.fetch_add(bytes), bytes);
  } catch (...) {
    pool.live -= bytes;
    throw;
  }
}

bool Fits(const Cuda& cuda, std::size_t bytes) {
  const Pool& pool = PerDevice<Pool>(cuda.device);
  const std::size_t live = pool.live;
  const std::size_t limit = pool.limit;
  const std::size_t withSlack = bytes + bytes / 8;  // For rounding, and for the driver's own needs.
  return (limit == 0 || live + bytes <= limit) && withSlack <= Available(pool, live, withSlack);
}

void Free(const Cuda& cuda, void* memory, std::size_t bytes) noexcept {
  if (void* const spare = Keep(*cuda.workspace, memory, bytes)) {
    cudaFreeAsync(spare, StreamOf(cuda));
  }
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
  ForEachIdleWorkspace(CurrentDevice(), [](Workspace& workspace) {
    while (!workspace.kept.empty()) {
      void* const memory = workspace.kept.back().memory;
      workspace.kept.pop_back();
      Check(cudaFree(memory), "free memory");
    }
  });
  Pool& pool = CurrentPool();
  Check(cudaMemPoolTrimTo(pool.handle, 0), "trim the memory pool");
  std::uint64_t zero = 0;
  Check(cudaMemPoolSetAttribute(pool.handle, cudaMemPoolAttrReservedMemHigh, &zero), "reset the pool's peak");
}

}  // namespace cudafilters
