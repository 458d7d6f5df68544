#pragma once

#include <array>
#include <cstring>

namespace cudafilters::convolution {

template <class T>
constexpr int kLanes = 32 / sizeof(T);

/// One AVX2 register of values that are computed side by side.
template <class T>
struct Lanes {
#if defined(__GNUC__) && !defined(CUDAFILTERS_PLAIN_LANES)
  // Its alignment is stated, or it would differ between a function's AVX2 and baseline versions.
  using Values [[gnu::vector_size(32), gnu::aligned(sizeof(T))]] = T;
  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return {a.values + b.values};
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return {a.values - b.values};
  }
  friend Lanes operator*(const Lanes& a, const Lanes& b) {
    return {a.values * b.values};
  }
  friend Lanes operator*(const Lanes& a, T factor) {
    return {a.values * factor};
  }
#else
  using Values = std::array<T, kLanes<T> >;
  template <class Function>
  static Lanes Generate(const Function& function) {
    Lanes result;
    for (int i = 0; i < kLanes<T>; ++i) {
      result.values[i] = function(i);
    }
    return result;
  }
  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return Generate([&](int i) { return a.values[i] + b.values[i]; });
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return Generate([&](int i) { return a.values[i] - b.values[i]; });
  }
  friend Lanes operator*(const Lanes& a, const Lanes& b) {
    return Generate([&](int i) { return a.values[i] * b.values[i]; });
  }
  friend Lanes operator*(const Lanes& a, T factor) {
    return Generate([&](int i) { return a.values[i] * factor; });
  }
#endif

  static Lanes Load(const T* from) {
    Values loaded;
    std::memcpy(&loaded, from, sizeof(loaded));
    return {loaded};
  }
  void Store(T* to) const {
    const Values stored = values;
    std::memcpy(to, &stored, sizeof(stored));
  }

  Values values;
};

}  // namespace cudafilters::convolution
