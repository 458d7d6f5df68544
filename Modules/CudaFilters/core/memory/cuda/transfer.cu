#include <array>
#include <atomic>
#include <cstring>
#include <utility>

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
constexpr std::size_t kMostSmallBytes = 64 << 10;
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

char* Pin(std::size_t bytes) {
  char* memory = nullptr;
  Check(cudaMallocHost(&memory, bytes), "pin its staging buffers");
  return memory;
}

struct Ring {
  explicit Ring(int /*device*/) {
    char* memory = Pin(kLanes * Lane().size() * kSlotBytes);
    for (Lane& lane : lanes) {
      for (Slot& slot : lane) {
        slot.memory = std::exchange(memory, memory + kSlotBytes);
        Check(cudaEventCreateWithFlags(&slot.copied, cudaEventDisableTiming), "create an event");
      }
    }
  }

  std::mutex mutex;
  std::array<Lane, kLanes> lanes;
};

// Pinned memory that is the caller's until the stream is next waited for. The caller holds the workspace's lock.
char* PinnedFor(const Cuda& cuda, std::size_t bytes) {
  constexpr std::size_t kPinnedBytes = 8 * kMostSmallBytes;
  constexpr std::int64_t kAlignment = 256;
  Workspace& workspace = *cuda.workspace;
  if (workspace.pinned == nullptr) {
    workspace.pinned = Pin(kPinnedBytes);
  }
  if (workspace.pinnedInUse + bytes > kPinnedBytes) {
    Synchronize(cuda);
  }
  char* const memory = workspace.pinned + workspace.pinnedInUse;
  workspace.pinnedInUse += DivideUp(bytes, kAlignment) * kAlignment;
  return memory;
}

// A kernel follows another in a third of the time that the copy engine takes to follow it.
template <class Word>
__global__ void ReadBackKernel(Word* to, const Word* from, unsigned count) {
  if (const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count) {
    to[i] = from[i];
  }
}

void ReadBack(const Cuda& cuda, void* pinned, const void* source, std::size_t bytes) {
  const auto launch = [&](auto word) {
    using Word = decltype(word);
    constexpr int kThreads = 256;
    const auto count = static_cast<unsigned>(bytes / sizeof(Word));
    Launch(cuda, ReadBackKernel<Word>, static_cast<unsigned>(DivideUp(count, kThreads)), kThreads, 0,
           static_cast<Word*>(pinned), static_cast<const Word*>(source), count);
  };
  (reinterpret_cast<std::uintptr_t>(source) | bytes) % sizeof(int) == 0 ? launch(int{}) : launch(char{});
}

// Calls `copy(lane, begin, end)` on several threads, for ranges that together cover `bytes`.
template <class Copy>
void ShareAmongLanes(const Cuda& cuda, std::size_t bytes, const Copy& copy) {
  Ring& ring = PerDevice<Ring>(cuda.device);
  const std::lock_guard lock(ring.mutex);
  const std::int64_t slots = DivideUp(bytes, kSlotBytes);
  // To another thread this handle means another stream, whose work is in no order with the caller's.
  const int threads = cuda.stream == cudaStreamPerThread ? 1 : cuda.threads;
  const std::int64_t share = DivideUp(slots, std::min(kLanes, threads));
  ParallelFor(Host{threads}, DivideUp(slots, share), [&](std::int64_t lane) {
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
  if (bytes <= kMostSmallBytes) {
    const std::lock_guard lock(cuda.workspace->mutex);
    const void* const staged = std::memcpy(PinnedFor(cuda, bytes), source, bytes);
    return Check(cudaMemcpyAsync(destination, staged, bytes, cudaMemcpyHostToDevice, StreamOf(cuda)), "start a copy");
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
  if (bytes <= kMostSmallBytes) {
    const std::lock_guard lock(cuda.workspace->mutex);
    char* const staged = PinnedFor(cuda, bytes);
    ReadBack(cuda, staged, source, bytes);
    Synchronize(cuda);
    std::memcpy(destination, staged, bytes);
    return;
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
