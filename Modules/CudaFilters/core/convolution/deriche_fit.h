#pragma once

#include <algorithm>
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

/// The Gaussian itself.
inline Deriche DericheFor(double sigma) {
  constexpr WavePair kGains{{{1.3530, -1.8151}, {-0.3531, -0.0902}}};  // Of ITK's fit.
  const WavePair poles = PolesFor(std::clamp(sigma, 1e-3, 1e12));      // Beyond these the response no longer changes.
  double total = 0;
  for (int i = 0; i < 2; ++i) {
    total += (kGains[i] * (1.0 + poles[i]) / (1.0 - poles[i])).real();
  }
  Deriche filter{};
  for (int i = 0; i < 2; ++i) {
    const std::complex<double> gain = kGains[i] / total;
    filter.waves[i] = WaveOf(poles[i], gain);
    filter.centre += gain.real();
  }
  return filter;
}

}  // namespace cudafilters::convolution
