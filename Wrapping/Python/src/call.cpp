#include <chrono>

#include "binding.h"
#include "core/base/fallback.h"
#include "core/memory/device_memory.h"

#if CUDAFILTERS_WITH_CUDA
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "core/base/cuda/toolkit_library.cuh"
#endif

namespace cudafilters::python {
namespace {

using Clock = std::chrono::steady_clock;

// Taking the GIL can mean waiting 5 ms for another thread, so it is taken seldom.
constexpr std::chrono::milliseconds kBetweenLooks{100};
constexpr std::chrono::milliseconds kPatience{500};

// Index, name, bytes of memory and compute capability.
using DeviceFields = std::tuple<int, std::string, std::size_t, int>;

#if CUDAFILTERS_WITH_CUDA

struct Driver : ToolkitLibrary {
  Driver() : ToolkitLibrary("cuda", 1) {}

  CUDAFILTERS_IMPORT(getContext, cuCtxGetCurrent);
  CUDAFILTERS_IMPORT(setContext, cuCtxSetCurrent);
};

// Makes a device current for its lifetime. It gives the thread back its context, or the lack of one: selecting the
// earlier device would start a context there.
class OnDevice {
 public:
  explicit OnDevice(int device) {
    if (int current = device; device >= 0 && cudaGetDevice(&current) == cudaSuccess && current != device) {
      static const Driver kDriver;
      const bool known = kDriver.loaded() && kDriver.getContext(&before_) == CUDA_SUCCESS;
      if (const cudaError_t status = cudaSetDevice(device); status != cudaSuccess) {
        cudaGetLastError();
        throw BackendError(Concat("CUDA failed to select GPU ", device, " (", cudaGetErrorString(status), ")."));
      }
      restore_ = known ? kDriver.setContext : nullptr;
    }
  }
  ~OnDevice() {
    if (restore_ != nullptr) {
      restore_(before_);
    }
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  CUcontext before_ = nullptr;
  decltype(&cuCtxSetCurrent) restore_ = nullptr;
};

std::vector<DeviceFields> ListDevices() {
  std::vector<DeviceFields> devices;
  int count = 0;
  cudaGetDeviceCount(&count);
  for (int index = 0; index < count; ++index) {
    if (cudaDeviceProp facts{}; cudaGetDeviceProperties(&facts, index) == cudaSuccess) {
      devices.emplace_back(index, facts.name, facts.totalGlobalMem, 10 * facts.major + facts.minor);
    }
  }
  cudaGetLastError();
  return devices;
}

#else

struct OnDevice {
  explicit OnDevice(int /*device*/) {}
};

std::vector<DeviceFields> ListDevices() {
  return {};
}

#endif

// Lets Python have its say during a job. After an exception it only asks the job to stop.
class Listener {
 public:
  Listener(nb::handle progress, bool patient) : progress_(progress), patient_(patient) {}

  void Report(double fraction, const std::string& stage) {
    if (patient_) {
      const Clock::time_point now = Clock::now();
      if (now < nextReport_) {
        return;
      }
      nextReport_ = now + kBetweenLooks;
      reported_ = true;
    }
    Enter([&] { progress_(fraction, stage); });
  }

  bool Cancelled() {
    if (const Clock::time_point now = Clock::now(); now >= nextLook_) {
      nextLook_ = now + kBetweenLooks;
      Enter([] {
        if (PyErr_CheckSignals() != 0) {
          throw nb::python_error();
        }
      });
    }
    return raised_ != nullptr;
  }

  // With the GIL.
  void Finish() const {
    if (reported_) {
      progress_(1.0, "");
    }
    if (raised_) {
      std::rethrow_exception(raised_);
    }
  }

 private:
  template <class Action>
  void Enter(const Action& action) {
    if (const nb::gil_scoped_acquire gil; gil && !raised_) {
      try {
        action();
      } catch (const nb::python_error&) {
        raised_ = std::current_exception();
      }
    }
  }

  nb::handle progress_;
  bool patient_;
  bool reported_ = false;
  Clock::time_point nextLook_ = Clock::now() + kBetweenLooks;
  Clock::time_point nextReport_ = nextLook_ - kBetweenLooks + kPatience;
  std::exception_ptr raised_;
};

}  // namespace

Call::Call(nb::handle backend, nb::handle threads, nb::object progress, bool patient, int device, std::uintptr_t stream)
    : progress_(std::move(progress)), patient_(patient), device_(device) {
  context_.backend = Named<Backend>(backend, "backend");
  if (device >= 0 && context_.backend == Backend::Auto) {
    context_.backend = Backend::Cuda;
  }
  context_.threads = SmallWhole(threads, "threads");
  context_.stream = reinterpret_cast<void*>(stream);
}

void Call::Run(const std::function<void(const Context&)>& job) const {
  Listener listener(progress_, patient_);
  Context context = context_;
  context.cancelled = [&] { return listener.Cancelled(); };
  if (!progress_.is_none()) {
    context.progress = [&](double fraction, const std::string& stage) { listener.Report(fraction, stage); };
  }
  std::exception_ptr failure;
  {
    const nb::gil_scoped_release released;
    try {
      const OnDevice guard(device_);
      job(context);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  listener.Finish();
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (const std::string notice = TakeFallbackNotice();
      !notice.empty() && PyErr_WarnEx(PyExc_RuntimeWarning, notice.c_str(), 2) != 0) {
    throw nb::python_error();
  }
}

void BindCalls(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  const auto any = nb::arg().none();
  nb::class_<Call>(module, "Call")
      .def(nb::init<nb::handle, nb::handle, nb::object, bool, int, std::uintptr_t>(), any, any, any, nb::arg(),
           nb::arg(), nb::arg());
  module.def("devices", ListDevices, Released());
  module.def(
      "default_backend", [] { return NameOf(ResolveBackend(Backend::Auto)); }, Released());
  module.def("default_threads", [] { return ResolveThreads(0); });
  module.def("release_device_memory", ReleaseDeviceMemory, Released());
  module.def("bus_traffic", [] {
    const BusTraffic traffic = QueryBusTraffic();
    return std::pair(traffic.uploadedBytes, traffic.downloadedBytes);
  });
}

}  // namespace cudafilters::python
