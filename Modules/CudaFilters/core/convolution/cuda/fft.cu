#include "core/base/cuda/launch.cuh"
#include "core/convolution/cuda/slide.cuh"
#include "core/convolution/fft.h"

namespace cudafilters {
namespace convolution {
namespace {

template <class Real>
constexpr int kRun = 64 / sizeof(Real);  // Output slices of a thread.
constexpr int kRunsPerBlock = 4;

// A block's warps take the same frequencies and neighbouring runs, so that they share their loads in the cache.
template <class Real>
__global__ void __launch_bounds__(kWarpSize* kRunsPerBlock)
    CombineSlicesKernel(const Complex<Real>* __restrict__ spectra, const PlaneLayout layout, unsigned layers,
                        Complex<Real>* __restrict__ out) {
  const std::int64_t plane = layout.inverse[0] * layout.inverse[1];
  const std::int64_t frequency = std::int64_t{blockIdx.x / layers} * kWarpSize + threadIdx.x;
  const std::int64_t first = std::int64_t{blockIdx.x % layers * kRunsPerBlock + threadIdx.y} * kRun<Real>;
  if (frequency >= plane || first >= layout.inverse[2]) {
    return;
  }
  const Complex<Real>* samples = spectra + first * plane + frequency;
  const Complex<Real>* weights = spectra + layout.window[2] * plane + frequency;
  const auto last = static_cast<int>(layout.window[2] - 1 - first);
  Complex<Real> sums[kRun<Real>] = {};
  Slide(
      sums, static_cast<int>(layout.kernel[2]), [&](int tap) { return weights[tap * plane]; },
      [&](int i) { return samples[min(i, last) * plane]; },
      [](Complex<Real>& sum, const Complex<Real>& weight, const Complex<Real>& sample) {
        sum.re = sum.re + weight.re * sample.re - weight.im * sample.im;
        sum.im = sum.im + weight.re * sample.im + weight.im * sample.re;
      });
#pragma unroll
  for (int i = 0; i < kRun<Real>; ++i) {
    if (first + i < layout.inverse[2]) {
      out[(first + i) * plane + frequency] = {sums[i].im, sums[i].re};
    }
  }
}

}  // namespace

template <class Real>
void CombineSlices(const Cuda& cuda, const Complex<Real>* spectra, const PlaneLayout& layout, Complex<Real>* sums) {
  const auto layers = static_cast<unsigned>(DivideUp(layout.inverse[2], kRun<Real> * kRunsPerBlock));
  const auto blocks = static_cast<unsigned>(DivideUp(layout.inverse[0] * layout.inverse[1], kWarpSize) * layers);
  const auto warps =
      static_cast<unsigned>(std::min<std::int64_t>(DivideUp(layout.inverse[2], kRun<Real>), kRunsPerBlock));
  Launch(cuda, CombineSlicesKernel<Real>, blocks, dim3(kWarpSize, warps), 0, spectra, layout, layers, sums);
}

template void CombineSlices(const Cuda&, const Complex<float>*, const PlaneLayout&, Complex<float>*);
template void CombineSlices(const Cuda&, const Complex<double>*, const PlaneLayout&, Complex<double>*);

}  // namespace convolution

template void ForEachVoxel(const Cuda&, const Index3&, const convolution::PackVoxel<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::PackVoxel<double>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::UnpackVoxel<float>&);
template void ForEachVoxel(const Cuda&, const Index3&, const convolution::UnpackVoxel<double>&);
template void ForEach(const Cuda&, std::int64_t, const convolution::FlagSpoiledPlane<float>&);
template void ForEach(const Cuda&, std::int64_t, const convolution::FlagSpoiledPlane<double>&);

}  // namespace cudafilters
