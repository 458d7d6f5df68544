#include <atomic>
#include <cstring>

#include "core/base/extent.h"
#include "core/memory/cuda/staging.cuh"
#include "core/memory/launchers.h"

namespace cudafilters {
namespace {

constexpr std::size_t kMostSmallBytes = 64 << 10;
constexpr std::size_t kMostDirectBytes = 1 << 20;

std::atomic<std::size_t> uploaded{0};
std::atomic<std::size_t> downloaded{0};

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
__global__ void CopyKernel(Word* to, const Word* from, unsigned count) {
  AwaitEarlierKernels();
  if (const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count) {
    to[i] = from[i];
  }
}

void CopyByKernel(const Cuda& cuda, void* to, const void* from, std::size_t bytes) {
  const auto launch = [&](auto word) {
    using Word = decltype(word);
    constexpr int kThreads = 256;
    const auto count = static_cast<unsigned>(bytes / sizeof(Word));
    LaunchEarly(cuda, CopyKernel<Word>, static_cast<unsigned>(DivideUp(count, kThreads)), kThreads, 0,
                static_cast<Word*>(to), static_cast<const Word*>(from), count);
  };
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes;
  bits % sizeof(int) == 0 ? launch(int{}) : launch(char{});
}

// Only what is queued on a stream waits for the default stream, on which the caller may be writing pixels.
void AwaitEarlierWork(const Cuda& cuda) {
  cudaEvent_t event = nullptr;
  Check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  const cudaError_t status = cudaEventRecord(event, StreamOf(cuda));
  cudaEventDestroy(event);
  Check(status, "record an event");
  Synchronize(cuda);
}

void CopyDirectly(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  Check(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, StreamOf(cuda)), "copy memory");
  Synchronize(cuda);
}

}  // namespace

BusTraffic QueryCopies() {
  return {uploaded, downloaded};
}

void RunRelay(const Cuda& cuda, const Relay& relay) {
  uploaded += relay.upload.bytes;
  downloaded += relay.download.bytes;
  AwaitEarlierWork(cuda);
  const auto work = [&](std::size_t step) {
    relay.work(step);
    Synchronize(cuda);
  };
  ScheduleRelay(Host{std::min(cuda.threads, kStagingLanes)}, {relay.upload, relay.download, relay.steps, work},
                [&](Direction direction, const Relay::Leg& piece) { CopyStaged(cuda.device, direction, piece); });
}

void CopyIn(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  if (bytes > kMostDirectBytes) {
    return RunRelay(cuda, {{destination, source, bytes}});
  }
  uploaded += bytes;
  if (bytes > kMostSmallBytes) {
    return CopyDirectly(cuda, destination, source, bytes);
  }
  const std::lock_guard lock(cuda.workspace->mutex);
  CopyByKernel(cuda, destination, std::memcpy(PinnedFor(cuda, bytes), source, bytes), bytes);
}

void CopyOut(const Cuda& cuda, void* destination, const void* source, std::size_t bytes) {
  if (bytes > kMostDirectBytes) {
    return RunRelay(cuda, {{}, {destination, source, bytes}});
  }
  downloaded += bytes;
  if (bytes > kMostSmallBytes) {
    return CopyDirectly(cuda, destination, source, bytes);
  }
  const std::lock_guard lock(cuda.workspace->mutex);
  char* const staged = PinnedFor(cuda, bytes);
  CopyByKernel(cuda, staged, source, bytes);
  Synchronize(cuda);
  std::memcpy(destination, staged, bytes);
}

}  // namespace cudafilters
