#pragma once

#include <cstdint>

#include "core/base/affine.h"

// Sequences that are functions of an index alone, so that any thread on either back end draws the same values.

namespace cudafilters {

CUDAFILTERS_HD double Fraction(double value) {
  return value - std::floor(value);
}

/// 64 well-mixed bits (the SplitMix64 finaliser).
CUDAFILTERS_HD std::uint64_t Hash(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

/// A pseudo-random point of the unit cube.
CUDAFILTERS_HD Vec3 HashedPoint(std::uint64_t index) {
  constexpr std::uint64_t kLevels = 1U << 21U;
  const std::uint64_t bits = Hash(index);
  return (1.0 / kLevels) * Vec3{{static_cast<double>(bits % kLevels), static_cast<double>(bits / kLevels % kLevels),
                                 static_cast<double>(bits / kLevels / kLevels % kLevels)}};
}

/// Point `index` of a sequence that covers the cube from -1 to 1 evenly, starting at its centre. The increments are
/// powers of 1/g, where g⁴ = g + 1.
CUDAFILTERS_HD Vec3 EvenPoint(std::int64_t index) {
  const auto i = static_cast<double>(index);
  return {{2 * Fraction(0.5 + i * 0.8191725133961645) - 1, 2 * Fraction(0.5 + i * 0.6710436067037893) - 1,
           2 * Fraction(0.5 + i * 0.5497004779019703) - 1}};
}

/// One of `count` rotations that cover all rotations evenly (Alexa's super-Fibonacci spiral).
CUDAFILTERS_HD Mat3 EvenRotation(std::int64_t index, std::int64_t count) {
  const double position = static_cast<double>(index) + 0.5;
  const double inner = std::sqrt(position / static_cast<double>(count));
  const double outer = std::sqrt(1 - inner * inner);
  const double alpha = 2 * kPi * Fraction(position / 1.4142135623730951);
  const double beta = 2 * kPi * Fraction(position / 1.5337511687552043);
  return QuaternionRotation({{inner * std::sin(alpha), inner * std::cos(alpha), outer * std::sin(beta)}},
                            outer * std::cos(beta));
}

}  // namespace cudafilters
