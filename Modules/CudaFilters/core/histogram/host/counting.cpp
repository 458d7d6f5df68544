#include "core/histogram/counting.h"

#include <algorithm>
#include <atomic>

#include "core/base/host/parallel_for.h"

// Voxels are taken in short runs along x, and each step is a plain loop over a run that the compiler can vectorise.

namespace cudafilters {
namespace {

constexpr int kRun = 512;
constexpr std::int64_t kVoxelsPerTask = 1 << 16;
// Neighbouring voxels add to different copies of a counter, so that equal values do not wait for one another.
constexpr int kCopies = 8;
constexpr int kMostCopiedWords = 1 << 16;
constexpr std::int64_t kMostPrivateWords = 1 << 26;

template <class T>
using Run = std::array<T, kRun>;

// Calls `visit(index, length)` for the runs that make up a task.
template <class Visit>
void ForEachRun(const Index3& size, std::int64_t task, const Visit& visit) {
  const std::int64_t end = std::min(Product(size), (task + 1) * kVoxelsPerTask);
  for (std::int64_t at = task * kVoxelsPerTask; at < end;) {
    const Index3 index = IndexAt(at, size);
    const auto length = static_cast<int>(std::min<std::int64_t>({kRun, size[0] - index[0], end - at}));
    visit(index, length);
    at += length;
  }
}

template <class Real>
CUDAFILTERS_SIMD void LoadRun(const Pixels& pixels, const Index3& index, int length, Real* __restrict values) {
  VisitPixelType(pixels.type, [&](auto zero) {
    const auto* first = static_cast<const decltype(zero)*>(pixels.data) + Offset(index, pixels.strides);
    if (const std::int64_t stride = pixels.strides[0]; stride == 1) {
      std::copy(first, first + length, values);
    } else {
      for (int i = 0; i < length; ++i) {
        values[i] = static_cast<Real>(first[i * stride]);
      }
    }
  });
}

// Puts `filler` in place of the entries that are masked out.
template <class T>
CUDAFILTERS_SIMD void MaskRun(const Pixels& mask, const Index3& index, int length, T filler, T* __restrict entries) {
  Run<double> inside;
  LoadRun(mask, index, length, inside.data());
  for (int i = 0; i < length; ++i) {
    entries[i] = IsInMask(inside[i]) ? entries[i] : filler;
  }
}

// Adds `weight` times each value's position to its slot. A value that is not finite sets the slot to `nonFinite`, and
// it stays there.
template <class Real>
CUDAFILTERS_SIMD void LocateRun(const BinFinder<Real> finder, const Real* values, int length, int weight, int nonFinite,
                                int* __restrict slots) {
  const auto advance = [&](const auto& locate) {
    for (int i = 0; i < length; ++i) {
      const int slot = std::min(slots[i] + weight * locate(values[i]), nonFinite);
      slots[i] = std::abs(values[i]) <= std::numeric_limits<Real>::max() ? slot : nonFinite;
    }
  };
  if (finder.even) {
    advance([&](Real value) { return finder.Locate(value); });
  } else {
    advance([&](Real value) { return finder.Search(value); });
  }
}

void FindSlots(const VoxelTile& tile, const SlotLayout& layout, const Index3& index, int length, int* slots) {
  std::fill_n(slots, length, 0);
  for (int image = 0; image < tile.images; ++image) {
    const auto locate = [&](const auto& finder) {
      Run<decltype(finder.low)> values;
      LoadRun(tile.values[image], index, length, values.data());
      LocateRun(finder, values.data(), length, image == 0 ? layout.columns : 1, layout.nonFinite, slots);
    };
    const BinAxis& axis = layout.axes[image];
    axis.narrow.even ? locate(axis.narrow) : locate(axis.wide);
  }
  if (tile.mask.data != nullptr) {
    MaskRun(tile.mask, index, length, layout.MaskedOut(), slots);
  }
}

template <int kCount, class Slot>
void AddToCounters(const Slot* slots, int length, std::uint32_t* counters) {
  int i = 0;
  for (; i + kCopies <= length; i += kCopies) {
    for (int copy = 0; copy < kCopies; ++copy) {
      ++counters[std::size_t{kCount} * slots[i + copy] + copy % kCount];
    }
  }
  for (; i < length; ++i) {
    ++counters[std::size_t{kCount} * slots[i]];
  }
}

// Calls `count(index, length, counters)` for every run, on `copies` interleaved counters a slot that belong to the
// calling thread, and adds them to `totals`. Sums of integers do not depend on which thread took which task.
template <class Count>
void CountPrivately(const Host& host, const Index3& size, int slots, int copies, std::uint64_t* totals,
                    const Count& count) {
  const std::int64_t words = std::int64_t{slots} * copies;
  const std::int64_t tasks = DivideUp(Product(size), kVoxelsPerTask);
  const std::int64_t affordable = std::min(Product(size), kMostPrivateWords) / words;
  std::vector<Buffer<std::uint32_t>> counters(
      std::clamp<std::int64_t>(affordable, 1, std::min<std::int64_t>(host.threads, tasks)));
  std::atomic<std::int64_t> next{0};
  ParallelFor(host, counters.size(), [&](std::int64_t worker) {
    Buffer<std::uint32_t>& own = counters[worker] = Buffer<std::uint32_t>(host, words);
    own.Zero();
    for (std::int64_t task = next++; task < tasks; task = next++) {
      ForEachRun(size, task, [&](const Index3& index, int length) { count(index, length, own.data()); });
    }
  });
  ParallelFor(host, DivideUp(slots, kVoxelsPerTask), [&](std::int64_t task) {
    const std::int64_t end = std::min<std::int64_t>(slots, (task + 1) * kVoxelsPerTask);
    for (const Buffer<std::uint32_t>& own : counters) {
      for (std::int64_t slot = task * kVoxelsPerTask; slot < end; ++slot) {
        for (int copy = 0; copy < copies; ++copy) {
          totals[slot] += own.data()[slot * copies + copy];
        }
      }
    }
  });
}

// Bytes are counted as they are, and only their 256 values are put in bins.
void AddBytes(const Host& host, const VoxelTile& tile, const BinAxis& axis, std::uint64_t* counts) {
  const Pixels& pixels = tile.values[0];
  std::array<std::uint64_t, 256> totals{};
  CountPrivately(host, tile.size, totals.size(), kCopies, totals.data(),
                 [&](const Index3& index, int length, std::uint32_t* counters) {
                   AddToCounters<kCopies>(static_cast<const std::uint8_t*>(pixels.data) + Offset(index, pixels.strides),
                                          length, counters);
                 });
  for (int byte = 0; byte < 256; ++byte) {
    counts[axis.Locate(ValueOfByte(byte, pixels.type))] += totals[byte];
  }
}

CUDAFILTERS_SIMD void Widen(const double* values, int length, double* __restrict lows, double* __restrict highs) {
  for (int i = 0; i < length; ++i) {
    const double value = values[i] + 0 * values[i];  // Infinity becomes NaN, which fails both comparisons.
    lows[i] = value < lows[i] ? value : lows[i];
    highs[i] = value > highs[i] ? value : highs[i];
  }
}

}  // namespace

void AddCounts(const Host& host, const VoxelTile& tile, const SlotLayout& layout, std::uint64_t* counts) {
  const VoxelTile flat = tile.Flattened();
  if (flat.images == 1 && flat.mask.data == nullptr && SizeOf(flat.values[0].type) == 1 &&
      flat.values[0].strides[0] == 1) {
    return AddBytes(host, flat, layout.axes[0], counts);
  }
  const bool copied = layout.Slots() <= kMostCopiedWords / kCopies;
  CountPrivately(host, flat.size, layout.Slots(), copied ? kCopies : 1, counts,
                 [&](const Index3& index, int length, std::uint32_t* counters) {
                   Run<int> slots;
                   FindSlots(flat, layout, index, length, slots.data());
                   copied ? AddToCounters<kCopies>(slots.data(), length, counters)
                          : AddToCounters<1>(slots.data(), length, counters);
                 });
}

Extremes FindExtremes(const Host& host, const VoxelTile& tile, int image) {
  const VoxelTile flat = tile.Flattened();
  std::vector<Extremes> partials(DivideUp(Product(flat.size), kVoxelsPerTask));
  ParallelFor(host, partials.size(), [&](std::int64_t task) {
    Extremes found;
    Run<double> lows;
    Run<double> highs;
    lows.fill(found.low);
    highs.fill(found.high);
    ForEachRun(flat.size, task, [&](const Index3& index, int length) {
      Run<double> values;
      LoadRun(flat.values[image], index, length, values.data());
      if (flat.mask.data != nullptr) {
        MaskRun<double>(flat.mask, index, length, kNaN, values.data());
      }
      Widen(values.data(), length, lows.data(), highs.data());
    });
    for (int i = 0; i < kRun; ++i) {
      found.Merge({lows[i], highs[i]});
    }
    partials[task] = found;
  });
  Extremes total;
  for (const Extremes& partial : partials) {
    total.Merge(partial);
  }
  return total;
}

}  // namespace cudafilters
