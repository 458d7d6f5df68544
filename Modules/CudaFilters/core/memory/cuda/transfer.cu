#include <array>
#include <atomic>
#include <cstring>
#include <utility>
#include <vector>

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

// Shares one pinned block among `slots`.
void Pin(const std::vector<Slot*>& slots, std::size_t bytesEach) {
  char* memory = nullptr;
  Check(cudaMallocHost(&memory, slots.size() * bytesEach), "pin its staging buffers");
  for (Slot* slot : slots) {
    slot->memory = std::exchange(memory, memory + bytesEach);
    Check(cudaEventCreateWithFlags(&slot->copied, cudaEventDisableTiming), "create an event");
  }
}

struct Ring {
  explicit Ring(int /*device*/) {
    std::vector<Slot*> slots;
    for (Lane& lane : lanes) {
      slots.insert(slots.end(), {&lane[0], &lane[1]});
    }
    Pin(slots, kSlotBytes);
  }

  std::mutex mutex;
  std::array<Lane, kLanes> lanes;
};

// Small copies take turns with slots of their own, so that an upload need not wait for its stream.
struct SmallRing {
  static constexpr std::size_t kBytes = 64 << 10;

  explicit SmallRing(int /*device*/) {
    std::vector<Slot*> all;
    for (Slot& slot : slots) {
      all.push_back(&slot);
    }
    Pin(all, kBytes);
  }

  template <class Use>
  void WithFreeSlot(const Use& use) {
    const std::size_t turn = next++ % slots.size();
    const std::lock_guard lock(mutexes[turn]);
    slots[turn].Wait();
    use(slots[turn]);
  }

  std::array<Slot, 16> slots;
  std::array<std::mutex, 16> mutexes;
  std::atomic<std::size_t> next{0};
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

void CopyDirectly(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  Check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, StreamOf(cuda)), "copy memory");
  Synchronize(cuda);
}

}  // namespace

BusTraffic QueryCopies() {
  return {uploaded, downloaded};
}

void CopyIn(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  uploaded += bytes;
  if (bytes <= SmallRing::kBytes) {
    return PerDevice<SmallRing>(cuda.device).WithFreeSlot([&](const Slot& slot) {
      slot.Copy(cuda, destination, std::memcpy(slot.memory, source, bytes), bytes);
    });
  }
  if (bytes <= kSlotBytes) {
    return CopyDirectly(cuda, destination, source, bytes);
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
  if (bytes <= SmallRing::kBytes) {
    return PerDevice<SmallRing>(cuda.device).WithFreeSlot([&](const Slot& slot) {
      CopyDirectly(cuda, slot.memory, source, bytes);
      std::memcpy(destination, slot.memory, bytes);
    });
  }
  if (bytes <= kSlotBytes) {
    return CopyDirectly(cuda, destination, source, bytes);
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
