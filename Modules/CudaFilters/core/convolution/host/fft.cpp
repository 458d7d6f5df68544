#include "core/convolution/fft.h"

#include "core/base/host/parallel_for.h"
#include "core/convolution/host/lanes.h"

// Stockham's self-sorting FFT, with one line in each lane of a vector.

namespace cudafilters::convolution {
namespace {

template <class Real>
struct ComplexLanes {
  Lanes<Real> re;
  Lanes<Real> im;

  ComplexLanes operator+(const ComplexLanes& other) const { return {re + other.re, im + other.im}; }
  ComplexLanes operator-(const ComplexLanes& other) const { return {re - other.re, im - other.im}; }
  ComplexLanes operator*(Real factor) const { return {re * factor, im * factor}; }
  ComplexLanes operator*(const Complex<Real>& w) const { return {re * w.re - im * w.im, re * w.im + im * w.re}; }
  ComplexLanes PlusITimes(const ComplexLanes& other) const { return {re - other.im, im + other.re}; }
  ComplexLanes MinusITimes(const ComplexLanes& other) const { return {re + other.im, im - other.re}; }

  void Load(const Complex<Real>* from, std::int64_t stride, std::int64_t lanes) {
    for (int lane = 0; lane < lanes; ++lane) {
      re.values[lane] = from[lane * stride].re;
      im.values[lane] = from[lane * stride].im;
    }
  }
  void Store(Complex<Real>* to, std::int64_t stride, std::int64_t lanes) const {
    for (int lane = 0; lane < lanes; ++lane) {
      to[lane * stride] = {re.values[lane], im.values[lane]};
    }
  }
};

template <int kRadix, class Real>
std::array<ComplexLanes<Real>, kRadix> Butterfly(const ComplexLanes<Real>* in, std::int64_t step) {
  const auto at = [&](int i) -> const ComplexLanes<Real>& { return in[i * step]; };
  if constexpr (kRadix == 2) {
    return {at(0) + at(1), at(0) - at(1)};
  } else if constexpr (kRadix == 3) {
    const auto sum = at(1) + at(2);
    const auto even = at(0) - sum * Real(0.5);
    const auto odd = (at(1) - at(2)) * Real(0.86602540378443865);
    return {at(0) + sum, even.MinusITimes(odd), even.PlusITimes(odd)};
  } else if constexpr (kRadix == 4) {
    const auto even = at(0) - at(2);
    const auto odd = at(1) - at(3);
    return {(at(0) + at(2)) + (at(1) + at(3)), even.MinusITimes(odd), (at(0) + at(2)) - (at(1) + at(3)),
            even.PlusITimes(odd)};
  } else {
    // The cosines and sines of one and two fifths of a turn.
    constexpr auto kCos1 = Real(0.30901699437494742);
    constexpr auto kCos2 = Real(-0.80901699437494742);
    constexpr auto kSin1 = Real(0.95105651629515357);
    constexpr auto kSin2 = Real(0.58778525229247313);
    const auto outer = at(1) + at(4);
    const auto inner = at(2) + at(3);
    const auto even1 = at(0) + outer * kCos1 + inner * kCos2;
    const auto even2 = at(0) + outer * kCos2 + inner * kCos1;
    const auto odd1 = (at(1) - at(4)) * kSin1 + (at(2) - at(3)) * kSin2;
    const auto odd2 = (at(1) - at(4)) * kSin2 - (at(2) - at(3)) * kSin1;
    return {at(0) + outer + inner, even1.MinusITimes(odd1), even2.MinusITimes(odd2), even2.PlusITimes(odd2),
            even1.PlusITimes(odd1)};
  }
}

// Splits each of `count` interleaved transforms into `kRadix` shorter ones, and returns their new count.
template <int kRadix, class Real>
std::int64_t Stage(const std::vector<Complex<Real>>& roots, std::int64_t count, const ComplexLanes<Real>* in,
                   ComplexLanes<Real>* out) {
  const auto step = static_cast<std::int64_t>(roots.size()) / kRadix;
  for (std::int64_t first = 0; first < step; first += count) {
    for (std::int64_t i = 0; i < count; ++i) {
      const auto parts = Butterfly<kRadix>(in + first + i, step);
      out[kRadix * first + i] = parts[0];
#pragma GCC unroll 4
      for (int part = 1; part < kRadix; ++part) {
        out[kRadix * first + part * count + i] = parts[part] * roots[part * first];
      }
    }
  }
  return count * kRadix;
}

// Transforms `lines` lines that start `lineStride` apart, and whose elements are `stride` apart.
template <class Real>
CUDAFILTERS_SIMD void TransformLines(const std::vector<Complex<Real>>& roots, Complex<Real>* data, std::int64_t stride,
                                     std::int64_t lines, std::int64_t lineStride) {
  const auto length = static_cast<std::int64_t>(roots.size());
  std::vector<ComplexLanes<Real>> from(length);
  std::vector<ComplexLanes<Real>> to(length);
  for (std::int64_t line = 0; line < lines; line += kLanes<Real>) {
    const std::int64_t lanes = std::min<std::int64_t>(kLanes<Real>, lines - line);
    for (std::int64_t i = 0; i < length; ++i) {
      from[i].Load(data + line * lineStride + i * stride, lineStride, lanes);
    }
    for (std::int64_t count = 1; count < length; from.swap(to)) {
      const std::int64_t rest = length / count;
      count = rest % 4 == 0   ? Stage<4>(roots, count, from.data(), to.data())
              : rest % 2 == 0 ? Stage<2>(roots, count, from.data(), to.data())
              : rest % 3 == 0 ? Stage<3>(roots, count, from.data(), to.data())
                              : Stage<5>(roots, count, from.data(), to.data());
    }
    for (std::int64_t i = 0; i < length; ++i) {
      from[i].Store(data + line * lineStride + i * stride, lineStride, lanes);
    }
  }
}

template <class Real>
CUDAFILTERS_SIMD void CombineFrequencies(const Complex<Real>* spectra, const PlaneLayout& layout, std::int64_t count,
                                         Complex<Real>* sums) {
  const std::int64_t plane = layout.inverse[0] * layout.inverse[1];
  const std::int64_t slices = layout.Forward()[2];
  const std::int64_t vectors = DivideUp(count, kLanes<Real>);
  const auto lanesOf = [&](std::int64_t i) { return std::min<std::int64_t>(kLanes<Real>, count - i * kLanes<Real>); };
  std::vector<ComplexLanes<Real>> columns(vectors * slices);
  for (std::int64_t z = 0; z < slices; ++z) {
    for (std::int64_t i = 0; i < vectors; ++i) {
      columns[i * slices + z].Load(spectra + z * plane + i * kLanes<Real>, 1, lanesOf(i));
    }
  }
  for (std::int64_t z = 0; z < layout.inverse[2]; ++z) {
    for (std::int64_t i = 0; i < vectors; ++i) {
      const ComplexLanes<Real>* values = &columns[i * slices + z];
      const ComplexLanes<Real>* weights = &columns[i * slices + layout.window[2]];
      ComplexLanes<Real> byRe{};
      ComplexLanes<Real> byIm{};
      for (std::int64_t tap = 0; tap < layout.kernel[2]; ++tap) {
        byRe = {byRe.re + values[tap].re * weights[tap].re, byRe.im + values[tap].im * weights[tap].re};
        byIm = {byIm.re + values[tap].re * weights[tap].im, byIm.im + values[tap].im * weights[tap].im};
      }
      const ComplexLanes<Real> sum = byRe.PlusITimes(byIm);
      ComplexLanes<Real>{sum.im, sum.re}.Store(sums + z * plane + i * kLanes<Real>, 1, lanesOf(i));
    }
  }
}

}  // namespace

template <class Real>
void TransformPlanes(const Host& host, Complex<Real>* planes, const Index3& size) {
  constexpr std::int64_t kLinesPerTask = 128;
  const Index3 strides = DenseStrides(size);
  for (const int axis : {0, 1}) {
    std::vector<Complex<Real>> roots(size[axis]);
    for (std::int64_t i = 0; i < size[axis]; ++i) {
      const double angle = -2 * std::acos(-1.0) * i / size[axis];
      roots[i] = {static_cast<Real>(std::cos(angle)), static_cast<Real>(std::sin(angle))};
    }
    const int across = 1 - axis;
    const std::int64_t tasks = DivideUp(size[across], kLinesPerTask);
    ParallelFor(host, tasks * size[2], [&](std::int64_t task) {
      const std::int64_t line = task % tasks * kLinesPerTask;
      TransformLines(roots, planes + task / tasks * strides[2] + line * strides[across], strides[axis],
                     std::min(kLinesPerTask, size[across] - line), strides[across]);
    });
  }
}

template <class Real>
void CombineSlices(const Host& host, const Complex<Real>* spectra, const PlaneLayout& layout, Complex<Real>* sums) {
  const std::int64_t plane = layout.inverse[0] * layout.inverse[1];
  const std::int64_t perTask = layout.window[2] > 1 ? 128 : 8192;
  ParallelFor(host, DivideUp(plane, perTask), [&](std::int64_t task) {
    const std::int64_t first = task * perTask;
    CombineFrequencies(spectra + first, layout, std::min(perTask, plane - first), sums + first);
  });
}

template void TransformPlanes(const Host&, Complex<float>*, const Index3&);
template void TransformPlanes(const Host&, Complex<double>*, const Index3&);
template void CombineSlices(const Host&, const Complex<float>*, const PlaneLayout&, Complex<float>*);
template void CombineSlices(const Host&, const Complex<double>*, const PlaneLayout&, Complex<double>*);

}  // namespace cudafilters::convolution
