#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/memory/cuda/staging.cuh"
#include "core/memory/launchers.h"

namespace cudafilters {
namespace {

constexpr std::size_t kSlotBytes = 1 << 20;

struct Slot {
  void Start(void* to, const void* from, std::size_t bytes, cudaStream_t stream) const {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "start a copy");
    Check(cudaEventRecord(copied, stream), "record an event");
  }
  void Wait() const { Check(cudaEventSynchronize(copied), "finish a copy"); }

  char* memory = nullptr;
  cudaEvent_t copied = nullptr;
};

// A thread fills or empties one of its two slots while the other is on the bus.
using Lane = std::array<Slot, 2>;

// The driver pins huge pages much faster than the small ones that it would allocate itself.
char* PinHugePages(std::size_t bytes) {
#if defined(__linux__)
  constexpr std::size_t kHugePage = 2 << 20;
  std::unique_ptr<void, decltype(&std::free)> memory(std::aligned_alloc(kHugePage, bytes), std::free);
  // After a fork, a write could otherwise move this process to a copy of a page, which the GPU does not see.
  if (memory && madvise(memory.get(), bytes, MADV_DONTFORK) == 0) {
    AdviseHugePages(memory.get(), bytes);
    if (cudaHostRegister(memory.get(), bytes, cudaHostRegisterDefault) == cudaSuccess) {
      return static_cast<char*>(memory.release());
    }
    cudaGetLastError();
    madvise(memory.get(), bytes, MADV_DOFORK);
  }
#endif
  return Pin(bytes);
}

struct Lanes {
  explicit Lanes(int /*device*/) {
    idle.reserve(kStagingLanes);
    char* memory = PinHugePages(kStagingLanes * Lane().size() * kSlotBytes);
    while (idle.size() < kStagingLanes) {
      for (Slot& slot : idle.emplace_back()) {
        slot.memory = std::exchange(memory, memory + kSlotBytes);
        Check(cudaEventCreateWithFlags(&slot.copied, cudaEventDisableTiming), "create an event");
      }
    }
    for (cudaStream_t* stream : {&up, &down}) {
      Check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking), "create a stream");
    }
  }

  // One for each direction, so that pieces arrive in order. With one for each slot, the bus is a third slower.
  cudaStream_t up = nullptr;
  cudaStream_t down = nullptr;
  std::mutex mutex;
  std::condition_variable returned;
  std::vector<Lane> idle;
};

class BorrowedLane {
 public:
  explicit BorrowedLane(Lanes& lanes) : lanes_(lanes) {
    std::unique_lock lock(lanes.mutex);
    lanes.returned.wait(lock, [&] { return !lanes.idle.empty(); });
    lane_ = lanes.idle.back();
    lanes.idle.pop_back();
  }
  ~BorrowedLane() {
    const std::lock_guard lock(lanes_.mutex);
    lanes_.idle.push_back(lane_);
    lanes_.returned.notify_one();
  }
  BorrowedLane(const BorrowedLane&) = delete;
  BorrowedLane& operator=(const BorrowedLane&) = delete;

  const Slot& SlotFor(std::size_t offset) const { return lane_[offset / kSlotBytes % 2]; }

 private:
  Lanes& lanes_;
  Lane lane_;
};

void Upload(const BorrowedLane& lane, cudaStream_t stream, char* to, const char* from, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kSlotBytes) {
    const Slot& slot = lane.SlotFor(at);
    const std::size_t length = std::min(kSlotBytes, bytes - at);
    if (at >= 2 * kSlotBytes) {
      slot.Wait();
    }
    slot.Start(to + at, std::memcpy(slot.memory, from + at, length), length, stream);
  }
  lane.SlotFor(bytes - 1).Wait();
}

void Download(const BorrowedLane& lane, cudaStream_t stream, char* to, const char* from, std::size_t bytes) {
  const auto fetch = [&](std::size_t at) {
    if (const Slot& slot = lane.SlotFor(at); at < bytes) {
      slot.Start(slot.memory, from + at, std::min(kSlotBytes, bytes - at), stream);
    }
  };
  fetch(0);
  *static_cast<volatile char*>(to) = 0;  // If the page is new, the system clears it while the bus is at work.
  for (std::size_t at = 0; at < bytes; at += kSlotBytes) {
    fetch(at + kSlotBytes);
    const Slot& slot = lane.SlotFor(at);
    slot.Wait();
    std::memcpy(to + at, slot.memory, std::min(kSlotBytes, bytes - at));
  }
}

}  // namespace

char* Pin(std::size_t bytes) {
  char* memory = nullptr;
  Check(cudaMallocHost(&memory, bytes), "pin its staging buffers");
  return memory;
}

void CopyStaged(int device, Direction direction, const Relay::Leg& leg) {
  Check(cudaSetDevice(device), "select the device");
  Lanes& lanes = PerDevice<Lanes>(device);
  const BorrowedLane lane(lanes);
  const bool up = direction == Direction::Up;
  (up ? Upload : Download)(lane, up ? lanes.up : lanes.down, static_cast<char*>(leg.to),
                           static_cast<const char*>(leg.from), leg.bytes);
}

}  // namespace cudafilters
