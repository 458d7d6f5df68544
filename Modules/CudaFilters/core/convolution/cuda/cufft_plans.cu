#include <cufft.h>

#include <algorithm>
#include <list>

#include "core/base/cuda/runtime.cuh"
#include "core/base/cuda/toolkit_library.cuh"
#include "core/convolution/fft.h"
#include "core/memory/buffer.h"

namespace cudafilters::convolution {
namespace {

struct Cufft : ToolkitLibrary {
  using ToolkitLibrary::ToolkitLibrary;

  static const Cufft& Get() {
    static const Cufft library("cufft", CUFFT_VER_MAJOR);
    return library;
  }

  CUDAFILTERS_IMPORT(create, cufftCreate);
  CUDAFILTERS_IMPORT(destroy, cufftDestroy);
  CUDAFILTERS_IMPORT(setAutoAllocation, cufftSetAutoAllocation);
  CUDAFILTERS_IMPORT(makePlan, cufftMakePlanMany64);
  CUDAFILTERS_IMPORT(setStream, cufftSetStream);
  CUDAFILTERS_IMPORT(setWorkArea, cufftSetWorkArea);
  CUDAFILTERS_IMPORT(runFloat, cufftExecC2C);
  CUDAFILTERS_IMPORT(runDouble, cufftExecZ2Z);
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
  return Cufft::Get().loaded();
}

template <class Real>
void TransformPlanes(const Cuda& cuda, Complex<Real>* planes, const Index3& size) {
  constexpr bool kFloat = std::is_same_v<Real, float>;
  const Cufft& cufft = Cufft::Get();
  if (!cufft.loaded()) {
    throw BackendError("The FFT method needs " + cufft.fileName() +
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
