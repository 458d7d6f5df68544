#include "core/convolution/stencil.h"

#include <numeric>

#include "core/base/host/parallel_for.h"
#include "core/convolution/host/lanes.h"

namespace cudafilters::convolution {
namespace {

// Rows to be added up, each with its weight.
template <class Real>
struct WeightedRows {
  explicit WeightedRows(const std::vector<double>& taps) : weights(taps.begin(), taps.end()), rows(taps.size()) {}

  std::vector<Real> weights;
  std::vector<const Real*> rows;
};

// Long sums are formed in parts, which keeps the rounding of float from piling up.
constexpr std::size_t kTapsPerPart = 128;

template <int kVectors, class Real>
void SumVectors(const WeightedRows<Real>& terms, std::int64_t at, Real* out) {
  for (std::size_t first = 0; first < terms.rows.size(); first += kTapsPerPart) {
    std::array<Lanes<Real>, kVectors> sums{};
    for (std::size_t tap = first; tap < std::min(first + kTapsPerPart, terms.rows.size()); ++tap) {
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        sums[i] = sums[i] + Lanes<Real>::Load(terms.rows[tap] + at + i * kLanes<Real>) * terms.weights[tap];
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) {
      Real* to = out + i * kLanes<Real>;
      (first == 0 ? sums[i] : sums[i] + Lanes<Real>::Load(to)).Store(to);
    }
  }
}

// Writes `count` sums, of the rows' elements from `at` on.
template <class Real>
CUDAFILTERS_SIMD void SumRows(const WeightedRows<Real>& terms, std::int64_t at, std::int64_t count, Real* out) {
  constexpr int kWide = 8;
  if (count < kLanes<Real>) {
    for (std::int64_t x = 0; x < count; ++x) {
      double sum = 0;
      for (std::size_t tap = 0; tap < terms.rows.size(); ++tap) {
        sum += static_cast<double>(terms.rows[tap][at + x]) * terms.weights[tap];
      }
      out[x] = static_cast<Real>(sum);
    }
    return;
  }
  std::int64_t x = 0;
  for (; x + kWide * kLanes<Real> <= count; x += kWide * kLanes<Real>) {
    SumVectors<kWide>(terms, at + x, out + x);
  }
  for (; x + kWide / 2 * kLanes<Real> <= count; x += kWide / 2 * kLanes<Real>) {
    SumVectors<kWide / 2>(terms, at + x, out + x);
  }
  for (; x < count; x += kLanes<Real>) {
    const std::int64_t from = std::min(x, count - kLanes<Real>);
    SumVectors<1>(terms, at + from, out + from);
  }
}

template <class Real>
CUDAFILTERS_SIMD void Quantize(const Quantizer quantizer, Real* row, std::int64_t count) {
  if (quantizer.enabled) {
    std::transform(row, row + count, row, quantizer);
  }
}

// Copies `count` positions from `first` on out of a row of the source's width.
template <class Real>
void ExtendRow(const Source<Real>& in, const Real* row, Real outside, std::int64_t first, std::int64_t count,
               Real* to) {
  const std::int64_t start = first + in.shift[0];
  const std::int64_t begin = std::clamp<std::int64_t>(-start, 0, count);
  const std::int64_t end = std::clamp(in.block.size[0] - start, begin, count);
  std::copy(row + (start + begin), row + (start + end), to + begin);
  for (const auto& [from, until] : {std::pair<std::int64_t, std::int64_t>{0, begin}, {end, count}}) {
    for (std::int64_t i = from; i < until; ++i) {
      const std::int64_t x = in.Find(0, first + i);
      to[i] = x < 0 ? outside : row[x];
    }
  }
}

// Calls `work(first, size)` for the boxes of size `box`, or less at the far edges, that cover `size`.
void ForEachBox(const Host& host, const Index3& size, const Index3& box,
                const std::function<void(const Index3&, const Index3&)>& work) {
  const Index3 boxes{DivideUp(size[0], box[0]), DivideUp(size[1], box[1]), DivideUp(size[2], box[2])};
  ParallelFor(host, Product(boxes), [&](std::int64_t task) {
    Index3 first = IndexAt(task, boxes);
    Index3 extent{};
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] *= box[axis];
      extent[axis] = std::min(box[axis], size[axis] - first[axis]);
    }
    work(first, extent);
  });
}

}  // namespace

template <class Real>
void ApplyDirect(const Host& host, const Source<Real>& in, const Taps& taps, const Block<Real>& out) {
  constexpr std::int64_t kBandRows = 16;
  // With few taps, touching the output first is much of the work, and tall boxes keep threads off each other's pages.
  const bool tall = out.size[2] >= 64 && Product(taps.size) <= 512;
  ForEachBox(host, out.size, {256, tall ? 256 : kBandRows, 4}, [&](const Index3& first, const Index3& size) {
    const Index3 window = WindowOf({size[0], std::min(kBandRows, size[1]), size[2]}, taps.size);
    const Index3 strides = DenseStrides({DivideUp(window[0], 16) * 16, window[1], window[2]});
    std::vector<Real> padded(strides[2] * window[2]);
    WeightedRows<Real> terms(taps.weights);
    for (std::int64_t tap = 0; tap < Product(taps.size); ++tap) {
      terms.rows[tap] = padded.data() + Offset(IndexAt(tap, taps.size), strides);
    }
    for (std::int64_t band = 0; band < size[1]; band += kBandRows) {
      const std::int64_t rows = std::min(kBandRows, size[1] - band);
      for (std::int64_t z = 0; z < window[2]; ++z) {
        for (std::int64_t y = 0; y < rows + taps.size[1] - 1; ++y) {
          const std::int64_t row = in.Find(1, first[1] + band + y);
          const std::int64_t slice = in.Find(2, first[2] + z);
          Real* to = padded.data() + Offset({0, y, z}, strides);
          if (row < 0 || slice < 0) {
            std::fill_n(to, window[0], in.outside);
          } else {
            ExtendRow(in, in.block.Row(row, slice), in.outside, first[0], window[0], to);
          }
        }
      }
      for (std::int64_t z = 0; z < size[2]; ++z) {
        for (std::int64_t y = 0; y < rows; ++y) {
          SumRows(terms, Offset({0, y, z}, strides), size[0], out.Row(first[1] + band + y, first[2] + z) + first[0]);
        }
      }
    }
  });
}

template <class Real>
void ApplySeparable(const Host& host, const Source<Real>& in, const AxisTaps& taps, const Block<Real>& out) {
  const Index3 kernel = taps.Size();
  const std::int64_t width = in.block.size[0];
  const std::vector<Real> outsideRow(width, in.outside);
  const auto sumOf = [&](int axis) {
    return std::accumulate(taps.weights[axis].begin(), taps.weights[axis].end(), 0.0);
  };
  const auto outsideAfterTwoPasses = static_cast<Real>(in.outside * sumOf(2) * sumOf(1));
  const Index3 box{out.size[0], std::max<std::int64_t>(out.size[2] >= 64 ? 256 : 64, 2 * kernel[1]), 8};
  ForEachBox(host, out.size, box, [&](const Index3& first, const Index3& size) {
    WeightedRows<Real> alongX(taps.weights[0]);
    WeightedRows<Real> alongY(taps.weights[1]);
    WeightedRows<Real> alongZ(taps.weights[2]);
    // For each slice, a ring of the latest rows of the z pass. Neighbouring slices share most of what that pass reads.
    const std::int64_t pitch = DivideUp(width, 16) * 16 + 16;
    std::vector<Real> rings(pitch * kernel[1] * size[2]);
    const auto ringRow = [&](std::int64_t y, std::int64_t z) { return &rings[pitch * (z * kernel[1] + y)]; };
    std::vector<Real> line(width);
    std::vector<Real> padded(size[0] + kernel[0] - 1);
    std::iota(alongX.rows.begin(), alongX.rows.end(), padded.data());
    std::vector<const Real*> column(size[2] + kernel[2] - 1);
    for (std::int64_t y = 0; y < size[1] + kernel[1] - 1; ++y) {
      const std::int64_t row = in.Find(1, first[1] + y);
      for (std::size_t z = 0; z < column.size(); ++z) {
        const std::int64_t slice = in.Find(2, first[2] + z);
        column[z] = row < 0 || slice < 0 ? outsideRow.data() : in.block.Row(row, slice);
      }
      const std::int64_t newest = y % kernel[1];
      for (std::int64_t z = 0; z < size[2]; ++z) {
        std::copy_n(column.begin() + z, kernel[2], alongZ.rows.begin());
        SumRows(alongZ, 0, width, ringRow(newest, z));
        Quantize(kernel[2] > 1 ? taps.betweenPasses : Quantizer{}, ringRow(newest, z), width);
      }
      if (y < kernel[1] - 1) {
        continue;
      }
      for (std::int64_t tap = 0; tap < kernel[1]; ++tap) {
        alongY.rows[tap] = ringRow((newest + 1 + tap) % kernel[1], 0);
      }
      for (std::int64_t z = 0; z < size[2]; ++z) {
        SumRows(alongY, z * kernel[1] * pitch, width, line.data());
        Quantize(kernel[1] > 1 ? taps.betweenPasses : Quantizer{}, line.data(), width);
        ExtendRow(in, line.data(), outsideAfterTwoPasses, 0, padded.size(), padded.data());
        SumRows(alongX, 0, size[0], out.Row(first[1] + y + 1 - kernel[1], first[2] + z));
      }
    }
  });
}

template void ApplyDirect(const Host&, const Source<float>&, const Taps&, const Block<float>&);
template void ApplyDirect(const Host&, const Source<double>&, const Taps&, const Block<double>&);
template void ApplySeparable(const Host&, const Source<float>&, const AxisTaps&, const Block<float>&);
template void ApplySeparable(const Host&, const Source<double>&, const AxisTaps&, const Block<double>&);

}  // namespace cudafilters::convolution
