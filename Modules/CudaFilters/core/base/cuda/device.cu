#include <algorithm>
#include <cstdlib>

#include "core/base/cuda/runtime.cuh"

namespace cudafilters {
namespace {

__global__ void ProbeKernel() {}

std::string Explain(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return "no NVIDIA driver is installed";
  }
  switch (status) {
    case cudaErrorInsufficientDriver:
      return Concat("the NVIDIA driver supports CUDA ", driver / 1000, " and this build needs ", CUDART_VERSION / 1000);
    case cudaErrorNoDevice:
      return "no NVIDIA GPU is visible";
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
  }
  cudaDeviceProp properties{};
};

}  // namespace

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

Cuda OpenCuda(void* stream, int threads) {
  Cuda cuda;
  Check(cudaGetDevice(&cuda.device), "find the current device");
  const cudaDeviceProp& properties = PerDevice<DeviceFacts>(cuda.device).properties;
  cuda.multiprocessors = properties.multiProcessorCount;
  cuda.sharedBytesPerBlock = static_cast<int>(properties.sharedMemPerBlockOptin);
  cuda.threads = threads;
  cuda.stream = stream;
  if (stream == nullptr) {
    // A blocking stream, so that it waits for device pixels that the caller is writing on the default stream.
    cudaStream_t own = nullptr;
    Check(cudaStreamCreate(&own), "create a stream");
    cuda.stream = own;
  }
  return cuda;
}

void CloseCuda(const Cuda& cuda, bool ownsStream) noexcept {
  cudaStreamSynchronize(StreamOf(cuda));
  if (ownsStream) {
    cudaStreamDestroy(StreamOf(cuda));
  }
}

void Synchronize(const Cuda& cuda) {
  Check(cudaStreamSynchronize(StreamOf(cuda)), "finish its work");
}

}  // namespace cudafilters
