#pragma once

#include "core/convolution/stencil.h"

// Deriche (1993) fits half a Gaussian with two damped waves. Each is run here as a complex recursion of first order,
// which unlike the expanded fourth-order one keeps its accuracy however large sigma is.

namespace cudafilters::convolution {

/// The response n voxels away is the real part of gain · poleⁿ.
struct Wave {
  double poleRe, poleIm;
  double gainRe, gainIm;
  double steadyRe, steadyIm;  ///< 1 / (1 - pole): the state after an endless run of ones.
};

struct Deriche {
  std::array<Wave, 2> waves;
  double centre;  ///< The response at distance 0, which both sweeps of a line include.
};

/// One sweep along a line. `Value` is double, or several doubles side by side.
template <class Value>
class Sweep {
 public:
  CUDAFILTERS_HD Sweep(const Deriche& filter, const Value& edge) {
    for (int i = 0; i < 2; ++i) {
      re_[i] = edge * filter.waves[i].steadyRe;
      im_[i] = edge * filter.waves[i].steadyIm;
    }
  }

  CUDAFILTERS_HD Value Next(const Deriche& filter, const Value& sample) {
    // Each sweep gives up half of the centre.
    Value sum = sample * (-0.5 * filter.centre);
    for (int i = 0; i < 2; ++i) {
      const Wave& wave = filter.waves[i];
      const Value re = sample - im_[i] * wave.poleIm + re_[i] * wave.poleRe;
      im_[i] = re_[i] * wave.poleIm + im_[i] * wave.poleRe;
      re_[i] = re;
      sum = sum + re * wave.gainRe - im_[i] * wave.gainIm;
    }
    return sum;
  }

 private:
  std::array<Value, 2> re_;
  std::array<Value, 2> im_;
};

/// The most device memory that `ApplyDeriche` allocates.
inline std::size_t DericheScratchBytes(const Index3& size) {
  return Product(size);
}

/// Filters every line along `axis`, and rounds once, as ITK does. `in` and `out` have one size and share no memory.
void ApplyDeriche(const Host& host, const Block<const float>& in, int axis, const Deriche& filter,
                  const Block<float>& out);
void ApplyDeriche(const Host& host, const Block<const double>& in, int axis, const Deriche& filter,
                  const Block<float>& out);
void ApplyDeriche(const Cuda& cuda, const Block<const float>& in, int axis, const Deriche& filter,
                  const Block<float>& out);

}  // namespace cudafilters::convolution
