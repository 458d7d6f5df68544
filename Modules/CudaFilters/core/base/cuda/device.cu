#include <algorithm>
#include <cstdlib>
#include <deque>

#include "core/base/card_rates.h"
#include "core/base/cuda/runtime.cuh"
#include "core/base/driver.h"
#include "core/base/fallback.h"

namespace cudafilters {
namespace {

__global__ void ProbeKernel() {}

std::string Explain(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return kNoDriver;
  }
  switch (status) {
    case cudaErrorInsufficientDriver:
      return Concat("the NVIDIA driver is too old: it supports CUDA ", driver / 1000, ", and this build needs driver ",
                    LeastDriver());
    case cudaErrorNoDevice:
      return kNoGpu;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return "this build holds no code for the GPU's architecture";
    default:
      return Concat("CUDA did not start (", cudaGetErrorString(status), ")");
  }
}

// An environment variable can lower a figure as far as `least`, so that one card runs the paths meant for smaller ones.
int Capped(int figure, const char* variable, int least) {
  const char* cap = std::getenv(variable);
  return cap == nullptr || *cap == 0 ? figure : std::min(figure, std::max(least, std::atoi(cap)));
}

struct DeviceFacts {
  explicit DeviceFacts(int device) {
    Check(cudaGetDeviceProperties(&properties, device), "describe the device");
    constexpr int kSharedBytesOfTuring = 64 << 10;
    properties.sharedMemPerBlockOptin = Capped(static_cast<int>(properties.sharedMemPerBlockOptin),
                                               "CUDAFILTERS_MOST_SHARED_BYTES", kSharedBytesOfTuring);
    properties.multiProcessorCount = Capped(properties.multiProcessorCount, "CUDAFILTERS_MOST_MULTIPROCESSORS", 1);
    cudaFuncAttributes attributes{};
    Check(cudaFuncGetAttributes(&attributes, ProbeKernel), "describe a kernel");
    // What counts is the architecture that the code was compiled for, which may be older than the card.
    startsEarly = attributes.ptxVersion >= 90;
  }
  cudaDeviceProp properties{};
  bool startsEarly;
};

struct DeviceRates {
  explicit DeviceRates(int device) {
    const auto ask = [&](cudaDeviceAttr attribute) {
      int value = 0;
      return cudaDeviceGetAttribute(&value, attribute, device) == cudaSuccess ? static_cast<double>(value) : 0;
    };
    const double capability = 10 * ask(cudaDevAttrComputeCapabilityMajor) + ask(cudaDevAttrComputeCapabilityMinor);
    const double floatLanes = capability <= 80 ? 64 : 128;
    // Clocks are in kHz, and memory moves its width twice in a cycle.
    const double bytes = 2e3 * ask(cudaDevAttrMemoryClockRate) * ask(cudaDevAttrGlobalMemoryBusWidth) / 8;
    const double products = 1e3 * ask(cudaDevAttrClockRate) * ask(cudaDevAttrMultiProcessorCount) * floatLanes;
    const double ratio = ask(cudaDevAttrSingleToDoublePrecisionPerfRatio);
    if (bytes > 0 && products > 0 && ratio > 0) {
      rates = {bytes, products, products / ratio};
    } else {
      cudaGetLastError();
    }
  }
  CardRates rates;
};

struct Workspaces {
  explicit Workspaces(int /*device*/) {}

  Workspace* Borrow() {
    const std::lock_guard lock(mutex);
    if (idle.empty()) {
      Workspace& fresh = all.emplace_back();
      fresh.mostKept = Capped(16, "CUDAFILTERS_MOST_KEPT_BUFFERS", 0);
      // So that handing back a workspace or a buffer cannot throw.
      idle.reserve(all.size());
      fresh.kept.reserve(fresh.mostKept);
      return &fresh;
    }
    Workspace* const last = idle.back();
    idle.pop_back();
    return last;
  }

  std::mutex mutex;
  std::deque<Workspace> all;
  std::vector<Workspace*> idle;
};

}  // namespace

// From NVIDIA's table of minor version compatibility.
std::string LeastDriver() {
  constexpr int kMajor = CUDART_VERSION / 1000;
  return Concat(kMajor == 12 ? "525 or later, " : kMajor == 13 ? "580 or later, " : "", "for CUDA ", kMajor);
}

CudaStatus QueryCurrentDevice() {
  CudaStatus status;
  int device = 0;
  cudaFuncAttributes attributes{};
  cudaError_t result = cudaGetDevice(&device);
  thread_local int probed = -1;  // Every call asks, and the probe takes microseconds.
  if (result == cudaSuccess && device != probed) {
    result = cudaFuncGetAttributes(&attributes, ProbeKernel);
    probed = result == cudaSuccess ? device : -1;
  }
  if (result != cudaSuccess) {
    status.reason = Explain(result);
    return status;
  }
  const cudaDeviceProp& properties = PerDevice<DeviceFacts>(device).properties;
  status.usable = properties.memoryPoolsSupported != 0;
  status.reason = status.usable ? "" : "the GPU's driver offers no memory pools";
  status.name = properties.name;
  status.computeCapability = 10 * properties.major + properties.minor;
  status.multiprocessors = properties.multiProcessorCount;
  status.memoryBytes = properties.totalGlobalMem;
  return status;
}

CardRates RatesOfCurrentDevice() {
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  return PerDevice<DeviceRates>(device).rates;
}

Cuda OpenCuda(void* stream, int threads) {
  Cuda cuda;
  cuda.device = CurrentDevice();
  const cudaDeviceProp& properties = PerDevice<DeviceFacts>(cuda.device).properties;
  cuda.multiprocessors = properties.multiProcessorCount;
  cuda.sharedBytesPerBlock = static_cast<int>(properties.sharedMemPerBlockOptin);
  cuda.threads = threads;
  cuda.startsEarly = PerDevice<DeviceFacts>(cuda.device).startsEarly;
  cuda.workspace = PerDevice<Workspaces>(cuda.device).Borrow();
  if (stream == nullptr && cuda.workspace->ownStream == nullptr) {
    // A blocking stream, so that it waits for device pixels that the caller is writing on the default stream.
    if (const cudaError_t status = cudaStreamCreate(&cuda.workspace->ownStream); status != cudaSuccess) {
      cuda.workspace->ownStream = nullptr;
      CloseCuda(cuda);
      Check(status, "create a stream");
    }
  }
  cuda.stream = stream != nullptr ? stream : cuda.workspace->ownStream;
  cuda.workspace->busy = true;  // With what the caller has queued.
  return cuda;
}

void CloseCuda(const Cuda& cuda) noexcept {
  if (cuda.workspace->busy.exchange(false)) {
    cudaStreamSynchronize(static_cast<cudaStream_t>(cuda.stream));
  }
  cuda.workspace->pinnedInUse = 0;
  Workspaces& workspaces = PerDevice<Workspaces>(cuda.device);
  const std::lock_guard lock(workspaces.mutex);
  workspaces.idle.push_back(cuda.workspace);
}

void Synchronize(const Cuda& cuda) {
  const std::lock_guard lock(cuda.workspace->mutex);
  if (cuda.workspace->busy.exchange(false)) {
    Check(cudaStreamSynchronize(static_cast<cudaStream_t>(cuda.stream)), "finish its work");
  }
  cuda.workspace->pinnedInUse = 0;
}

void ForEachIdleWorkspace(int device, const std::function<void(Workspace&)>& visit) {
  Workspaces& workspaces = PerDevice<Workspaces>(device);
  const std::lock_guard lock(workspaces.mutex);
  for (Workspace* workspace : workspaces.idle) {
    visit(*workspace);
  }
}

}  // namespace cudafilters
