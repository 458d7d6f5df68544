#include "core/memory/allocation_fault.h"
#include "core/memory/buffer.h"
#include "core/resampling/cuda/convert.cuh"
#include "core/resampling/cuda/samplers.cuh"
#include "core/resampling/cuda/texture.cuh"

namespace cudafilters::resampling {
namespace {

struct TextureSampler {
  CUDAFILTERS_HD void operator()([[maybe_unused]] const Job& job, [[maybe_unused]] const Vec3& index,
                                 [[maybe_unused]] std::int64_t at) const {
#if defined(__CUDA_ARCH__)
    const Vec3 place = index - job.locator.target.start + Vec3{{0.5, 0.5, 0.5}};
    job.Store(at,
              flat ? tex2D<float>(texture, place[0], place[1]) : tex3D<float>(texture, place[0], place[1], place[2]));
#endif
  }

  cudaTextureObject_t texture;
  bool flat;
};

}  // namespace

void SampleByTexture(const Cuda& cuda, const Job& job) {
  const Index3& size = job.locator.target.size;
  const bool flat = size[2] == 1;
  Buffer<float> dense(cuda, Product(size));
  Convert(cuda, job.input, size, dense.data());

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const cudaExtent extent = make_cudaExtent(size[0], size[1], flat ? 0 : size[2]);
  const cudaError_t status = AllocationFault::Strikes() ? cudaErrorMemoryAllocation
                                                        : cudaMalloc3DArray(&resource.res.array.array, &format, extent);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw OutOfDeviceMemory(
        Concat("A texture of ", dense.bytes(),
               " bytes does not fit in the GPU's memory; free some, or choose linear interpolation."));
  }
  Check(status, "allocate a texture");
  const std::unique_ptr<cudaArray, decltype(&cudaFreeArray)> array(resource.res.array.array, cudaFreeArray);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(dense.data(), size[0] * sizeof(float), size[0], size[1]);
  copy.dstArray = array.get();
  copy.extent = make_cudaExtent(size[0], size[1], size[2]);
  copy.kind = cudaMemcpyDeviceToDevice;
  Check(cudaMemcpy3DAsync(&copy, StreamOf(cuda)), "fill a texture");

  const Texture texture(cuda, resource);
  SampleAll(cuda, job, TextureSampler{texture.handle(), flat});
}

}  // namespace cudafilters::resampling
