#include <cufft.h>

#include <algorithm>
#include <list>

#if defined(_WIN32)
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "core/base/cuda/runtime.cuh"
#include "core/convolution/fft.h"
#include "core/memory/buffer.h"

// cuFFT is hundreds of megabytes, so it is loaded on first use: a program that never needs it starts without it.

namespace cudafilters::convolution {
namespace {

#if defined(_WIN32)
std::string LibraryName() {
  return Concat("cufft64_", CUFFT_VER_MAJOR, ".dll");
}
void* OpenLibrary(const std::string& path) {
  return LoadLibraryA(path.c_str());
}
void* FindSymbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
#else
std::string LibraryName() {
  return Concat("libcufft.so.", CUFFT_VER_MAJOR);
}
void* OpenLibrary(const std::string& path) {
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}
void* FindSymbol(void* library, const char* name) {
  return dlsym(library, name);
}
#endif

class Cufft {
 public:
  static const Cufft& Get() {
    static const Cufft library;
    return library;
  }

  bool loaded = false;
  decltype(&cufftCreate) create = nullptr;
  decltype(&cufftDestroy) destroy = nullptr;
  decltype(&cufftSetAutoAllocation) setAutoAllocation = nullptr;
  decltype(&cufftMakePlanMany64) makePlan = nullptr;
  decltype(&cufftSetStream) setStream = nullptr;
  decltype(&cufftSetWorkArea) setWorkArea = nullptr;
  decltype(&cufftExecC2C) runFloat = nullptr;
  decltype(&cufftExecZ2Z) runDouble = nullptr;

 private:
  Cufft() {
    void* library = nullptr;
    for (const char* folder : {"", CUDAFILTERS_TOOLKIT_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
      library = library != nullptr ? library : OpenLibrary(folder + LibraryName());
    }
    const auto find = [&](auto& function, const char* name) {
      function = reinterpret_cast<std::decay_t<decltype(function)>>(FindSymbol(library, name));
      return function != nullptr;
    };
    loaded = library != nullptr && find(create, "cufftCreate") && find(destroy, "cufftDestroy") &&
             find(setAutoAllocation, "cufftSetAutoAllocation") && find(makePlan, "cufftMakePlanMany64") &&
             find(setStream, "cufftSetStream") && find(setWorkArea, "cufftSetWorkArea") &&
             find(runFloat, "cufftExecC2C") && find(runDouble, "cufftExecZ2Z");
  }
};

void CheckFft(cufftResult status, const char* action) {
  if (status != CUFFT_SUCCESS) {
    throw BackendError(Concat("cuFFT failed to ", action, " (status ", static_cast<int>(status),
                              "); choose the method direct or the host back end."));
  }
}

struct Plan {
  Index3 size;
  cufftType type;
  cufftHandle handle = 0;
  std::size_t workBytes = 0;
};

// The most recently used plans of a device. Their work areas come from our pool, for one transform at a time.
struct PlanCache {
  explicit PlanCache(int /*device*/) {}

  const Plan& Find(const Index3& size, cufftType type) {
    constexpr std::size_t kMostPlans = 16;
    const Cufft& cufft = Cufft::Get();
    const auto found = std::find_if(plans.begin(), plans.end(),
                                    [&](const Plan& plan) { return plan.size == size && plan.type == type; });
    if (found != plans.end()) {
      plans.splice(plans.begin(), plans, found);
      return plans.front();
    }
    if (plans.size() == kMostPlans) {
      Check(cudaDeviceSynchronize(), "finish its work");  // Another stream may still be running the oldest plan.
      cufft.destroy(plans.back().handle);
      plans.pop_back();
    }
    // cuFFT takes the slowest axis first, and no axis of length 1.
    std::vector<long long> lengths{size[1], size[0]};
    lengths.erase(std::remove(lengths.begin(), lengths.end(), 1), lengths.end());
    Plan plan{size, type};
    CheckFft(cufft.create(&plan.handle), "create a plan");
    cufft.setAutoAllocation(plan.handle, 0);
    const cufftResult status = cufft.makePlan(plan.handle, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1,
                                              0, nullptr, 1, 0, type, size[2], &plan.workBytes);
    if (status != CUFFT_SUCCESS) {
      cufft.destroy(plan.handle);
    }
    CheckFft(status, "make a plan");
    return plans.emplace_front(plan);
  }

  std::mutex mutex;
  std::list<Plan> plans;
};

}  // namespace

bool CanTransform(const Cuda& /*cuda*/) {
  return Cufft::Get().loaded;
}

template <class Real>
void TransformPlanes(const Cuda& cuda, Complex<Real>* planes, const Index3& size) {
  constexpr bool kFloat = std::is_same_v<Real, float>;
  const Cufft& cufft = Cufft::Get();
  if (!cufft.loaded) {
    throw BackendError("The FFT method needs " + LibraryName() +
                       ", which cannot be loaded; put cuFFT on the library path, or choose the method direct.");
  }
  if (size[0] * size[1] == 1) {
    return;
  }
  PlanCache& cache = PerDevice<PlanCache>(cuda.device);
  const std::lock_guard lock(cache.mutex);
  const Plan& plan = cache.Find(size, kFloat ? CUFFT_C2C : CUFFT_Z2Z);
  Buffer<std::byte> work(cuda, plan.workBytes);
  CheckFft(cufft.setStream(plan.handle, StreamOf(cuda)), "take a stream");
  if (plan.workBytes > 0) {
    CheckFft(cufft.setWorkArea(plan.handle, work.data()), "take a work area");
  }
  auto* data = reinterpret_cast<std::conditional_t<kFloat, cufftComplex, cufftDoubleComplex>*>(planes);
  if constexpr (kFloat) {
    CheckFft(cufft.runFloat(plan.handle, data, data, CUFFT_FORWARD), "start a transform");
  } else {
    CheckFft(cufft.runDouble(plan.handle, data, data, CUFFT_FORWARD), "start a transform");
  }
}

template void TransformPlanes(const Cuda&, Complex<float>*, const Index3&);
template void TransformPlanes(const Cuda&, Complex<double>*, const Index3&);

}  // namespace cudafilters::convolution
