#pragma once

#include "core/convolution/stencil.h"

// Only x and y are transformed. Along z each frequency is convolved directly with the kernel's slices, which is cheaper
// than a third transform of image and kernel and needs no padding. The kernel is real, so the upper half of each slice
// rides along as the imaginary part of the lower half, and one complex transform serves both.

namespace cudafilters::convolution {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;
};

/// The smallest product of twos, threes and fives that is at least `length`.
std::int64_t FastLength(std::int64_t length);

struct PlaneLayout {
  PlaneLayout(const Index3& outputSize, const Index3& kernelSize)
      : kernel(kernelSize),
        half(DivideUp(outputSize[1], 2)),
        window(WindowOf({outputSize[0], half, outputSize[2]}, kernelSize)),
        inverse{FastLength(window[0]), FastLength(window[1]), outputSize[2]} {}

  /// The window's slices, and then the kernel's.
  Index3 Forward() const { return {inverse[0], inverse[1], window[2] + kernel[2]}; }

  Index3 kernel;
  std::int64_t half;  ///< Output rows in the real part.
  Index3 window;
  Index3 inverse;  ///< One padded plane for each output slice.
};

template <class Real>
struct PackVoxel {
  Source<Real> in;
  const Real* weights;
  PlaneLayout layout;
  Complex<Real>* planes;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const auto [x, y, z] = index;
    const Index3& kernel = layout.kernel;
    Complex<Real> value{0, 0};
    if (z < layout.window[2]) {
      if (x < layout.window[0] && y < layout.window[1]) {
        value = {in.At(x, y, z), in.At(x, y + layout.half, z)};
      }
    } else if (x < kernel[0] && y < kernel[1]) {
      value.re = weights[Offset({kernel[0] - 1 - x, kernel[1] - 1 - y, z - layout.window[2]}, DenseStrides(kernel))];
    }
    planes[Offset(index, DenseStrides(layout.inverse))] = value;
  }
};

/// Runs over the rows of the real part, which the swap of `CombineSlices` has left in `im`.
template <class Real>
struct UnpackVoxel {
  const Complex<Real>* planes;
  PlaneLayout layout;
  Block<Real> out;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const auto [x, y, z] = index;
    const Complex<Real> value =
        planes[Offset({x + layout.kernel[0] - 1, y + layout.kernel[1] - 1, z}, DenseStrides(layout.inverse))];
    out.Row(y, z)[x] = value.im;
    if (y + layout.half < out.size[1]) {
      out.Row(y + layout.half, z)[x] = value.re;
    }
  }
};

/// Frequency zero is the sum of a plane, and so shows whether all its voxels were finite.
template <class Real>
struct FlagSpoiledPlane {
  const Complex<Real>* planes;
  std::int64_t planeVoxels;
  int* spoiled;

  CUDAFILTERS_HD void operator()(std::int64_t plane) const {
    const Complex<Real> sum = planes[plane * planeVoxels];
    spoiled[plane] = std::isfinite(sum.re) && std::isfinite(sum.im) ? 0 : 1;
  }
};

/// The forward transform of each plane, in place.
template <class Real>
void TransformPlanes(const Host& host, Complex<Real>* planes, const Index3& size);
template <class Real>
void TransformPlanes(const Cuda& cuda, Complex<Real>* planes, const Index3& size);

/// Sums the products of the window's and the kernel's spectra along z. It swaps the real and imaginary parts of the
/// sums, which makes the next forward transform an inverse one.
template <class Real>
void CombineSlices(const Host& host, const Complex<Real>* spectra, const PlaneLayout& layout, Complex<Real>* sums);
template <class Real>
void CombineSlices(const Cuda& cuda, const Complex<Real>* spectra, const PlaneLayout& layout, Complex<Real>* sums);

/// On CUDA, loads cuFFT at the first call and says whether that worked.
inline bool CanTransform(const Host& /*host*/) {
  return true;
}
bool CanTransform(const Cuda& cuda);

std::size_t FftScratchBytes(const Index3& outputSize, const Index3& kernelSize, std::size_t realBytes);

/// With `onlyIfFinite`, returns false and writes nothing if the window holds a voxel that is not finite.
template <class Real>
bool ApplyFft(const Executor& executor, const Source<Real>& in, const Taps& taps, const Block<Real>& out,
              bool onlyIfFinite);

}  // namespace cudafilters::convolution
