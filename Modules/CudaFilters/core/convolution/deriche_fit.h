#pragma once

#include <complex>

#include "core/convolution/deriche.h"

namespace cudafilters::convolution {

/// A number for each of the two waves.
using WavePair = std::array<std::complex<double>, 2>;

/// From the fit that ITK uses. A Gaussian and its derivative share them. `sigma` is in voxels.
inline WavePair PolesFor(double sigma) {
  constexpr WavePair kExponents{{{-1.3932, 0.6681}, {-1.3732, 2.0787}}};
  return {std::exp(kExponents[0] / sigma), std::exp(kExponents[1] / sigma)};
}

inline Wave WaveOf(const std::complex<double>& pole, const std::complex<double>& gain) {
  const std::complex<double> steady = 1.0 / (1.0 - pole);
  return {pole.real(), pole.imag(), gain.real(), gain.imag(), steady.real(), steady.imag()};
}

}  // namespace cudafilters::convolution
