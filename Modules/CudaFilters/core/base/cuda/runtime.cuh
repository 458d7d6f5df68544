#pragma once

#include <cuda_runtime.h>

#include <map>
#include <memory>
#include <mutex>

#include "core/base/cuda/workspace.cuh"
#include "core/base/executor.h"

namespace cudafilters {

constexpr int kWarpSize = 32;
constexpr unsigned kWholeWarp = 0xffffffffU;

/// Throws `BackendError` unless `status` is success. `action` completes "CUDA failed to ...".
inline void Check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Otherwise the next launch would be blamed for it.
    throw BackendError(Concat("CUDA failed to ", action, " (", cudaGetErrorString(status), ")."));
  }
}

inline int CurrentDevice() {
  int device = 0;
  Check(cudaGetDevice(&device), "find the current device");
  return device;
}

/// Lets `kernel` be launched with up to `bytes` of dynamic shared memory, which may be more than the usual 48 KiB.
template <class... Parameters>
void ReserveSharedMemory(void (*kernel)(Parameters...), std::size_t bytes) {
  Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)),
        "reserve shared memory");
}

/// For queueing work. Ask again after each `Synchronize`, or the executor may end without waiting for that work.
inline cudaStream_t StreamOf(const Cuda& cuda) {
  cuda.workspace->busy.store(true, std::memory_order_relaxed);
  return static_cast<cudaStream_t>(cuda.stream);
}

template <class... Parameters, class... Arguments>
void Launch(const Cuda& cuda, void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t sharedBytes,
            const Arguments&... arguments) {
  if (grid.x == 0 || grid.y == 0) {
    return;
  }
  kernel<<<grid, block, sharedBytes, StreamOf(cuda)>>>(arguments...);
  Check(cudaGetLastError(), "launch a kernel");
}

/// `Launch` for a short kernel in a long chain. It starts while the kernel before it ends, which hides the latency of
/// the launch, so it has to call `AwaitEarlierKernels` before it touches memory.
template <class... Parameters, class... Arguments>
void LaunchEarly(const Cuda& cuda, void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t sharedBytes,
                 const Arguments&... arguments) {
  if (grid.x == 0 || grid.y == 0) {
    return;
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{grid, block, sharedBytes, StreamOf(cuda), &early, cuda.startsEarly ? 1U : 0U};
  Check(cudaLaunchKernelEx(&launch, kernel, arguments...), "launch a kernel");
}

__device__ __forceinline__ void AwaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  // The next kernel's blocks take room while they wait, which only a small grid can spare.
  if (constexpr unsigned kFewBlocks = 1024; gridDim.x * gridDim.y <= kFewBlocks) {
    asm volatile("griddepcontrol.launch_dependents;");
  }
#endif
}

/// The one `State(device)` of a device. It is never destroyed, because CUDA may shut down before static objects do.
template <class State>
State& PerDevice(int device) {
  static std::mutex mutex;
  static auto* const states = new std::map<int, State>;
  const std::lock_guard lock(mutex);
  return states->try_emplace(device, device).first->second;
}

/// The sum over a warp, in a fixed order, given to every lane.
template <class T>
__device__ __forceinline__ T WarpSum(T value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

}  // namespace cudafilters
