#pragma once

namespace cudafilters::convolution {

/// Calls `add(sums[j], weight(t), sample(j + t))` for every j and each t below `taps`. The samples slide through
/// registers, so each is fetched once, although the number of taps is known only at run time.
template <int kCount, class Value, class Weight, class Sample, class Add>
__device__ __forceinline__ void Slide(Value (&sums)[kCount], int taps, const Weight& weight, const Sample& sample,
                                      const Add& add) {
  Value window[kCount];
#pragma unroll
  for (int j = 0; j < kCount - 1; ++j) {
    window[j] = sample(j);
  }
  const auto step = [&](int first, int phase) {
    window[(phase + kCount - 1) % kCount] = sample(first + phase + kCount - 1);
    const Value factor = weight(first + phase);
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      add(sums[j], factor, window[(phase + j) % kCount]);
    }
  };
  int first = 0;
#pragma unroll 1
  for (; first + kCount <= taps; first += kCount) {
#pragma unroll
    for (int phase = 0; phase < kCount; ++phase) {
      step(first, phase);
    }
  }
#pragma unroll
  for (int phase = 0; phase < kCount - 1; ++phase) {
    if (first + phase >= taps) {
      break;
    }
    step(first, phase);
  }
}

}  // namespace cudafilters::convolution
