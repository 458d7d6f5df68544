#pragma once

#include <vector>

#include "core/base/host/parallel_for.h"
#include "core/convolution/fused_filter.h"

// Tells GCC that no iteration of the next loop reads what another writes.
#if defined(__GNUC__) && !defined(__clang__)
#define CUDAFILTERS_INDEPENDENT _Pragma("GCC ivdep")
#else
#define CUDAFILTERS_INDEPENDENT
#endif

namespace cudafilters {
namespace detail {

/// Filters a band of rows through a slab of slices, with a ring of filtered slices that stays in the cache.
template <class Op>
class FusedBand {
 public:
  static constexpr int kRows = 32;
  static constexpr int kSlices = 48;

  FusedBand(const Int3& size, const HalfKernels<Op::kRadius>& kernels, int firstRow)
      : size_(size),
        kernels_(kernels),
        firstRow_(firstRow),
        rows_(std::min(kRows, size[1] - firstRow)),
        pitch_(size[0] + 2 * kRadius),
        line_(kChannels * pitch_),
        alongX_((rows_ + 2 * kRadius) * line_.size()),
        ring_(std::size_t{kRing} * rows_ * line_.size()) {}

  CUDAFILTERS_SIMD void Run(const Op op, int firstSlice) {
    const int end = std::min(firstSlice + kSlices, size_[2]);
    for (int z = firstSlice - kRadius; z < end + kRadius; ++z) {
      if (Op::kReplicate || (z >= 0 && z < size_[2])) {
        FilterSlice(op, z);
      } else {
        std::fill_n(Slice(z), rows_ * line_.size(), 0.0F);
      }
      if (z - kRadius >= firstSlice) {
        StoreSlice(op, z - kRadius);
      }
    }
  }

 private:
  static constexpr int kRadius = Op::kRadius;
  static constexpr int kChannels = Op::kChannels;
  static constexpr int kRing = 2 * kRadius + 1;

  float* Slice(int z) { return ring_.data() + (z + kRing) % kRing * rows_ * line_.size(); }

  // `output[i]` is the filtered `input(offset)[i]`.
  template <class Input>
  void Filter(int axis, const Input& input, float* __restrict output, std::ptrdiff_t count) const {
    const auto taps = kernels_[axis];
    std::array<const float*, kRing> sources;
    for (int tap = 0; tap < kRing; ++tap) {
      sources[tap] = input(tap - kRadius);
    }
    CUDAFILTERS_INDEPENDENT
    for (std::ptrdiff_t i = 0; i < count; ++i) {
      output[i] = WeightedSum(taps, [&](int offset) { return sources[kRadius + offset][i]; });
    }
  }

  void LoadLine(const Op& op, int y, int z) {
    float* const line = line_.data() + kRadius;
    const int width = size_[0];
    const std::ptrdiff_t pitch = pitch_;
    CUDAFILTERS_INDEPENDENT
    for (int x = 0; x < width; ++x) {
      const Channels<kChannels> values = op.Load({x, y, z});
      for (int channel = 0; channel < kChannels; ++channel) {
        line[channel * pitch + x] = values[channel];
      }
    }
    for (int channel = 0; channel < kChannels; ++channel) {
      float* const first = line + channel * pitch;
      std::fill_n(first - kRadius, kRadius, Op::kReplicate ? first[0] : 0);
      std::fill_n(first + width, kRadius, Op::kReplicate ? first[width - 1] : 0);
    }
  }

  void FilterSlice(const Op& op, int z) {
    const auto length = static_cast<std::ptrdiff_t>(line_.size());
    for (int row = 0; row < rows_ + 2 * kRadius; ++row) {
      if (const int y = firstRow_ + row - kRadius; Op::kReplicate || (y >= 0 && y < size_[1])) {
        LoadLine(op, std::clamp(y, 0, size_[1] - 1), std::clamp(z, 0, size_[2] - 1));
        const auto shifted = [&](int offset) { return line_.data() + kRadius + offset; };
        Filter(0, shifted, alongX_.data() + row * length, length - 2 * kRadius);
      }
    }
    const auto shifted = [&](int offset) { return alongX_.data() + (kRadius + offset) * length; };
    Filter(1, shifted, Slice(z), rows_ * length);
  }

  void StoreSlice(const Op& op, int z) {
    const auto length = static_cast<std::ptrdiff_t>(line_.size());
    float* const line = line_.data();
    const int width = size_[0];
    const std::ptrdiff_t pitch = pitch_;
    for (int row = 0; row < rows_; ++row) {
      const auto shifted = [&](int offset) { return Slice(z + offset) + row * length; };
      Filter(2, shifted, line, length);
      const int y = firstRow_ + row;
      CUDAFILTERS_INDEPENDENT
      for (int x = 0; x < width; ++x) {
        Channels<kChannels> values;
        for (int channel = 0; channel < kChannels; ++channel) {
          values[channel] = line[channel * pitch + x];
        }
        op.Finish({x, y, z}, values)();
      }
    }
  }

  Int3 size_;
  HalfKernels<kRadius> kernels_;
  int firstRow_;
  int rows_;
  std::ptrdiff_t pitch_;
  std::vector<float> line_;  ///< One row, channel after channel.
  std::vector<float> alongX_;
  std::vector<float> ring_;
};

}  // namespace detail

template <class Op>
void FilterFused(const Host& host, const Int3& size, const HalfKernels<Op::kRadius>& kernels, const Op& op) {
  using Band = detail::FusedBand<Op>;
  const std::int64_t bands = DivideUp(size[1], Band::kRows);
  ParallelFor(host, bands * DivideUp(size[2], Band::kSlices), [&](std::int64_t task) {
    Band(size, kernels, static_cast<int>(task % bands) * Band::kRows)
        .Run(op, static_cast<int>(task / bands) * Band::kSlices);
  });
}

}  // namespace cudafilters
