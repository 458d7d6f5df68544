#include <array>
#include <atomic>
#include <cstring>

#include "core/base/cuda/runtime.cuh"
#include "core/base/extent.h"
#include "core/base/host/parallel_for.h"
#include "core/memory/launchers.h"

// Pageable memory crosses the bus several times slower than pinned memory, and pinning a whole image costs more than
// it saves. So large copies pass through a small ring of pinned slots. Each host thread owns a lane of two slots, and
// fills or empties one while the other is on the bus.

namespace cudafilters {
namespace {

constexpr std::size_t kSlotBytes = std::size_t{1} << 20;
constexpr int kLanes = 8;

std::atomic<std::size_t> uploaded{0};
std::atomic<std::size_t> downloaded{0};

struct Slot {
  char* memory = nullptr;
  cudaEvent_t copied = nullptr;

  void Wait() const { Check(cudaEventSynchronize(copied), "finish a copy"); }
  void Copy(const Cuda& cuda, void* to, const void* from, std::size_t bytes) const {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, StreamOf(cuda)), "start a copy");
    Check(cudaEventRecord(copied, StreamOf(cuda)), "record an event");
  }
};

using Lane = std::array<Slot, 2>;

struct Ring {
  explicit Ring(int /*device*/) {
    char* memory = nullptr;
    Check(cudaMallocHost(&memory, 2 * kLanes * kSlotBytes), "pin its staging buffers");
    for (Lane& lane : lanes) {
      for (Slot& slot : lane) {
        slot.memory = memory;
        memory += kSlotBytes;
        Check(cudaEventCreateWithFlags(&slot.copied, cudaEventDisableTiming), "create an event");
      }
    }
  }

  std::mutex mutex;
  std::array<Lane, kLanes> lanes;
};

// Calls `copy(lane, begin, end)` on several threads, for ranges that together cover `bytes`.
template <class Copy>
void ShareAmongLanes(const Cuda& cuda, std::size_t bytes, const Copy& copy) {
  Ring& ring = PerDevice<Ring>(cuda.device);
  const std::lock_guard lock(ring.mutex);
  const std::int64_t slots = DivideUp(bytes, kSlotBytes);
  const std::int64_t share = DivideUp(slots, std::min(kLanes, cuda.threads));
  ParallelFor(Host{cuda.threads}, DivideUp(slots, share), [&](std::int64_t lane) {
    Check(cudaSetDevice(cuda.device), "select the device");
    copy(ring.lanes[lane], lane * share * kSlotBytes, std::min(bytes, (lane + 1) * share * kSlotBytes));
  });
}

// `onHost` is the destination or the source.
void CopyDirectly(const Cuda& cuda, void* destination, const void* source, std::size_t bytes, const void* onHost) {
  Check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, StreamOf(cuda)), "copy memory");
  // The driver is done with a little pageable memory when it returns. Waiting would cost more than the copy.
  constexpr std::size_t kMostStagedAtOnce = 64 << 10;
  cudaPointerAttributes attributes{};
  Check(cudaPointerGetAttributes(&attributes, onHost), "look at host memory");
  if (bytes > kMostStagedAtOnce || attributes.type != cudaMemoryTypeUnregistered) {
    Synchronize(cuda);
  }
}

}  // namespace

BusTraffic QueryCopies() {
  return {uploaded, downloaded};
}

void CopyIn(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  uploaded += bytes;
  if (bytes <= kSlotBytes) {
    return CopyDirectly(cuda, destination, source, bytes, source);
  }
  ShareAmongLanes(cuda, bytes, [&](const Lane& lane, std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += kSlotBytes) {
      const Slot& slot = lane[at / kSlotBytes % 2];
      const std::size_t length = std::min(kSlotBytes, end - at);
      slot.Wait();
      std::memcpy(slot.memory, static_cast<const char*>(source) + at, length);
      slot.Copy(cuda, static_cast<char*>(destination) + at, slot.memory, length);
    }
  });
}

void CopyOut(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  downloaded += bytes;
  if (bytes <= kSlotBytes) {
    return CopyDirectly(cuda, destination, source, bytes, destination);
  }
  ShareAmongLanes(cuda, bytes, [&](const Lane& lane, std::size_t begin, std::size_t end) {
    const auto fetch = [&](std::size_t at) {
      const Slot& slot = lane[at / kSlotBytes % 2];
      slot.Wait();  // An upload on another stream may still be reading it.
      slot.Copy(cuda, slot.memory, static_cast<const char*>(source) + at, std::min(kSlotBytes, end - at));
    };
    fetch(begin);
    for (std::size_t at = begin; at < end; at += kSlotBytes) {
      if (at + kSlotBytes < end) {
        fetch(at + kSlotBytes);
      }
      const Slot& slot = lane[at / kSlotBytes % 2];
      slot.Wait();
      std::memcpy(static_cast<char*>(destination) + at, slot.memory, std::min(kSlotBytes, end - at));
    }
  });
}

}  // namespace cudafilters
