#pragma once

#include "core/base/executor.h"
#include "core/convolution/convolution.h"

// The arithmetic and the launchers that the convolution methods share. `Real` is float or double.

namespace cudafilters::convolution {

using Boundaries = std::array<ConvolutionBoundary, 3>;

/// The index that stands for `index` on an axis of `size` voxels, or -1 where the constant does.
CUDAFILTERS_HD std::int64_t Fold(std::int64_t index, std::int64_t size, ConvolutionBoundary boundary) {
  if (index >= 0 && index < size) {
    return index;
  }
  if (boundary == ConvolutionBoundary::Replicate) {
    return index < 0 ? 0 : size - 1;
  }
  if (boundary == ConvolutionBoundary::Zero) {
    return -1;
  }
  const std::int64_t period = boundary == ConvolutionBoundary::Mirror ? 2 * size : size;
  std::int64_t phase = index % period;
  phase += phase < 0 ? period : 0;
  return phase < size ? phase : period - 1 - phase;
}

/// Cuts toward zero, except that a sum which rounding has left just short of a whole number counts as that number.
CUDAFILTERS_HD double Truncate(double value) {
  return std::trunc(value + std::copysign(1e-6, value));
}

/// What storing a pass in an integer type would do to it. By default it does nothing.
struct Quantizer {
  bool enabled = false;
  double lowest = 0;
  double highest = 0;

  template <class Real>
  CUDAFILTERS_HD Real operator()(Real value) const {
    if (!enabled) {
      return value;
    }
    const double whole = Truncate(value);
    return static_cast<Real>(whole < lowest ? lowest : (whole > highest ? highest : whole));
  }
};

/// Voxels whose rows have no gaps.
template <class T>
struct Block {
  T* data = nullptr;
  Index3 size{};
  Index3 strides{};

  CUDAFILTERS_HD T* Row(std::int64_t y, std::int64_t z) const { return data + y * strides[1] + z * strides[2]; }
};

/// An input without end. Position 0, where the first tap of the first output falls, is its voxel `shift`.
template <class Real>
struct Source {
  Block<const Real> block;
  Index3 shift{};
  Boundaries boundaries{};
  Real outside = 0;

  CUDAFILTERS_HD std::int64_t Find(int axis, std::int64_t position) const {
    return Fold(position + shift[axis], block.size[axis], boundaries[axis]);
  }
  CUDAFILTERS_HD Real At(std::int64_t x, std::int64_t y, std::int64_t z) const {
    const Index3 index{Find(0, x), Find(1, y), Find(2, z)};
    return (index[0] | index[1] | index[2]) < 0 ? outside : block.Row(index[1], index[2])[index[0]];
  }
};

/// A flipped kernel in host memory, x fastest: output i is the sum over t of `weights[t]` times position i + t.
struct Taps {
  Index3 size{};
  std::vector<double> weights;
};

/// The same for a kernel that is the product of one row an axis.
struct AxisTaps {
  std::array<std::vector<double>, 3> weights;
  Quantizer betweenPasses{};

  Index3 Size() const {
    return {static_cast<std::int64_t>(weights[0].size()), static_cast<std::int64_t>(weights[1].size()),
            static_cast<std::int64_t>(weights[2].size())};
  }
};

/// The positions that a kernel reads for an output of `size`.
inline Index3 WindowOf(const Index3& size, const Index3& kernelSize) {
  return {size[0] + kernelSize[0] - 1, size[1] + kernelSize[1] - 1, size[2] + kernelSize[2] - 1};
}

template <class Real>
void ApplyDirect(const Host& host, const Source<Real>& in, const Taps& taps, const Block<Real>& out);
template <class Real>
void ApplyDirect(const Cuda& cuda, const Source<Real>& in, const Taps& taps, const Block<Real>& out);

/// On CUDA it takes up to two buffers of the window's size.
template <class Real>
void ApplySeparable(const Host& host, const Source<Real>& in, const AxisTaps& taps, const Block<Real>& out);
template <class Real>
void ApplySeparable(const Cuda& cuda, const Source<Real>& in, const AxisTaps& taps, const Block<Real>& out);

/// Whether CUDA has a kernel unrolled for this size, which serves float.
inline bool IsSmallCube(const Index3& size) {
  return size[0] == size[1] && size[1] == size[2] && (size[0] == 3 || size[0] == 5 || size[0] == 7);
}
void ApplySmallCube(const Cuda& cuda, const Source<float>& in, const Taps& taps, const Block<float>& out);

}  // namespace cudafilters::convolution
