#include "core/resampling/cuda/texture.cuh"
#include "core/resampling/samplers.h"

// Bilinear interpolation of a real or complex 2D image at float indices. Memory sets its speed.

namespace cudafilters::resampling {
namespace {

constexpr int kWarps = 4;
constexpr int kPerThread = 4;

// The points are taken as rows of `width`, because those of a map lie near their neighbours in the rows around them.
template <class Pixel>
struct PlaneJob {
  const float2* points;
  Pixel* values;
  unsigned count;
  unsigned width;
  unsigned blocksAcross;
  int2 size;
  Pixel fill;
  bool castLikeItk;
};

__device__ float Blend(float a, float b, float fraction) {
  return fraction == 0 ? a : a + (b - a) * fraction;
}
__device__ float2 Blend(float2 a, float2 b, float fraction) {
  return {Blend(a.x, b.x, fraction), Blend(a.y, b.y, fraction)};
}
__device__ float WithoutInfinity(float value) {
  return isinf(value) ? copysignf(std::numeric_limits<float>::max(), value) : value;
}
__device__ float2 WithoutInfinity(float2 value) {
  return {WithoutInfinity(value.x), WithoutInfinity(value.y)};
}

// A miss brings in 256 bytes, where the card can, which the points of the next rows are about to ask for.
template <class Pixel>
__device__ Pixel LoadWidely(const Pixel* address) {
  Pixel value;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<Pixel, float>) {
    asm("ld.global.nc.L2::256B.f32 %0, [%1];" : "=f"(value) : "l"(address));
  } else {
    asm("ld.global.nc.L2::256B.v2.f32 {%0, %1}, [%2];" : "=f"(value.x), "=f"(value.y) : "l"(address));
  }
#else
  value = __ldg(address);
#endif
  return value;
}

template <class Pixel>
struct FromMemory {
  __device__ Pixel operator()(float2 point, int2 size) const {
    const LinearTaps<float, int> xs(point.x, size.x);
    const LinearTaps<float, int> ys(point.y, size.y);
    const auto inRow = [&](int y) {
      return Blend(LoadWidely(pixels + (y * size.x + xs.lower)), LoadWidely(pixels + (y * size.x + xs.upper)),
                   xs.fraction);
    };
    return Blend(inRow(ys.lower), inRow(ys.upper), ys.fraction);
  }

  const Pixel* pixels;
};

template <class Pixel>
struct FromTexture {
  __device__ Pixel operator()(float2 point, int2 /*size*/) const {
    return tex2D<Pixel>(texture, point.x + 0.5F, point.y + 0.5F);
  }

  cudaTextureObject_t texture;
};

template <class Pixel, class Fetch>
__global__ void __launch_bounds__(kWarpSize* kWarps) PlaneKernel(const PlaneJob<Pixel> job, const Fetch fetch) {
  const unsigned x = blockIdx.x % job.blocksAcross * kWarpSize + threadIdx.x;
  const unsigned y = (blockIdx.x / job.blocksAcross * kWarps + threadIdx.y) * kPerThread;
  if (x >= job.width) {
    return;
  }
  const unsigned first = y * job.width + x;
  float2 points[kPerThread];
  Pixel values[kPerThread];
  for (int k = 0; k < kPerThread; ++k) {
    points[k] = __ldcs(job.points + std::min(first + k * job.width, job.count - 1));
  }
  for (int k = 0; k < kPerThread; ++k) {
    values[k] = fetch(points[k], job.size);
  }
  for (int k = 0; k < kPerThread; ++k) {
    if (const unsigned at = first + k * job.width; at < job.count) {
      const bool inside = IsInside(points[k].x, job.size.x) & IsInside(points[k].y, job.size.y);
      __stcs(job.values + at, !inside ? job.fill : job.castLikeItk ? WithoutInfinity(values[k]) : values[k]);
    }
  }
}

bool IsAligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

template <class Data>
bool IsDenseFloat(const BasicPixels<Data>& pixels, const Index3& size) {
  bool dense = pixels.type == PixelType::Float32 && IsAligned(pixels.data, pixels.components * sizeof(float));
  for (int axis = 0; axis < 3; ++axis) {
    dense = dense && (size[axis] == 1 || pixels.strides[axis] == DenseStrides(size, pixels.components)[axis]);
  }
  return dense;
}

std::size_t AttributeOf(const Cuda& cuda, cudaDeviceAttr attribute) {
  int value = 0;
  Check(cudaDeviceGetAttribute(&value, attribute, cuda.device), "describe the device");
  return value;
}

template <class Pixel>
bool SamplePlane(const Cuda& cuda, const Job& job, Pixel fill, bool byTexture) {
  constexpr int kRows = kWarps * kPerThread;
  const Index3& size = job.locator.target.size;
  const std::int64_t count = Product(job.size);
  const std::int64_t width = count / job.size[0] >= kRows && job.size[0] >= kWarpSize ? job.size[0] : kWarpSize;
  const PlaneJob<Pixel> plane{static_cast<const float2*>(job.locator.points.data),
                              static_cast<Pixel*>(job.output.data),
                              static_cast<unsigned>(count),
                              static_cast<unsigned>(width),
                              static_cast<unsigned>(DivideUp(width, kWarpSize)),
                              {static_cast<int>(size[0]), static_cast<int>(size[1])},
                              fill,
                              job.castLikeItk};
  const auto launch = [&](auto fetch) {
    Launch(cuda, PlaneKernel<Pixel, decltype(fetch)>,
           static_cast<unsigned>(plane.blocksAcross * DivideUp(count, width * kRows)), dim3(kWarpSize, kWarps), 0,
           plane, fetch);
    return true;
  };
  if (!byTexture) {
    return launch(FromMemory<Pixel>{static_cast<const Pixel*>(job.input.data)});
  }
  const std::size_t pitch = size[0] * sizeof(Pixel);
  if (!IsAligned(job.input.data, AttributeOf(cuda, cudaDevAttrTextureAlignment)) ||
      pitch % AttributeOf(cuda, cudaDevAttrTexturePitchAlignment) != 0) {
    return false;
  }
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {const_cast<void*>(job.input.data), cudaCreateChannelDesc<Pixel>(),
                          static_cast<std::size_t>(size[0]), static_cast<std::size_t>(size[1]), pitch};
  const Texture texture(cuda, resource);
  return launch(FromTexture<Pixel>{texture.handle()});
}

}  // namespace

bool TrySamplePlane(const Cuda& cuda, const Job& job, const std::vector<double>& fills, bool byTexture) {
  constexpr std::int64_t kLongestInFloat = 1 << 22;
  const Locator& locator = job.locator;
  const Index3& size = locator.target.size;
  if (!locator.pointsAreIndices || locator.points.components != 2 || job.input.components > 2 || job.extrapolate ||
      Norm(locator.target.start) != 0 || std::max(size[0], size[1]) > kLongestInFloat ||
      std::max(Product(size), Product(job.size)) > std::numeric_limits<int>::max() ||
      !IsDenseFloat(locator.points, job.size) || !IsDenseFloat(job.input, size) ||
      !IsDenseFloat(job.output, job.size)) {
    return false;
  }
  const float2 fill{static_cast<float>(fills.front()), static_cast<float>(fills.back())};
  return job.input.components == 1 ? SamplePlane(cuda, job, fill.x, byTexture)
                                   : SamplePlane(cuda, job, fill, byTexture);
}

}  // namespace cudafilters::resampling
