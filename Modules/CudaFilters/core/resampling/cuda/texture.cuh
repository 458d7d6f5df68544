#pragma once

#include "core/base/cuda/runtime.cuh"

namespace cudafilters::resampling {

/// A texture that blends linearly and repeats its edge. Voxel i is at coordinate i + 0.5.
class Texture {
 public:
  Texture(const Cuda& cuda, const cudaResourceDesc& resource) : stream_(StreamOf(cuda)) {
    cudaTextureDesc description{};
    for (cudaTextureAddressMode& mode : description.addressMode) {
      mode = cudaAddressModeClamp;
    }
    description.filterMode = cudaFilterModeLinear;
    Check(cudaCreateTextureObject(&handle_, &resource, &description, nullptr), "create a texture");
  }
  /// Waits for the kernels that read it.
  ~Texture() {
    cudaStreamSynchronize(stream_);
    cudaDestroyTextureObject(handle_);
  }
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;

  cudaTextureObject_t handle() const { return handle_; }

 private:
  cudaStream_t stream_;
  cudaTextureObject_t handle_ = 0;
};

}  // namespace cudafilters::resampling
