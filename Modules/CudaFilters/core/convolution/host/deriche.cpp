#include "core/convolution/deriche.h"

#include <tuple>

#include "core/base/host/parallel_for.h"
#include "core/convolution/host/lanes.h"

namespace cudafilters::convolution {
namespace {

constexpr std::int64_t kBundle = 32;  // Lines that are gathered together, so that whole cache lines are used.

struct Lines {
  std::int64_t count;
  std::int64_t length;
};

// `step` leads along a line and `lineStep` to the next one.
template <class T>
struct Strided {
  T* data;
  std::int64_t step;
  std::int64_t lineStep;
};

// Copies a bundle of lines. The usual case, a full bundle of neighbours, is a loop that becomes vectors.
template <class From, class To>
void CopyBundle(const Strided<From>& from, const Lines& lines, const Strided<To>& to) {
  for (std::int64_t i = 0; i < lines.length; ++i) {
    if (from.lineStep == 1 && to.lineStep == 1 && lines.count == kBundle) {
      std::copy_n(from.data + i * from.step, kBundle, to.data + i * to.step);
      continue;
    }
    for (std::int64_t line = 0; line < lines.count; ++line) {
      to.data[i * to.step + line * to.lineStep] = static_cast<To>(from.data[i * from.step + line * from.lineStep]);
    }
  }
}

// One of the two pointers is set.
struct LineSource {
  const float* floats;
  const double* doubles;
  std::int64_t step;
  std::int64_t lineStep;
};

CUDAFILTERS_SIMD void FilterLines(const LineSource& in, const Lines& lines, const Deriche filter,
                                  const Strided<float>& out) {
  using Values = Lanes<double>;
  const std::int64_t last = lines.length - 1;
  std::vector<double> samples(kBundle * lines.length);
  std::vector<double> sums(samples.size());
  for (std::int64_t first = 0; first < lines.count; first += kBundle) {
    const Lines bundle{std::min(kBundle, lines.count - first), lines.length};
    const Strided<double> gathered{samples.data(), kBundle, 1};
    if (in.floats != nullptr) {
      CopyBundle<const float, double>({in.floats + first * in.lineStep, in.step, in.lineStep}, bundle, gathered);
    } else {
      CopyBundle<const double, double>({in.doubles + first * in.lineStep, in.step, in.lineStep}, bundle, gathered);
    }
    for (std::int64_t line = 0; line < bundle.count; line += kLanes<double>) {
      const auto sample = [&](std::int64_t i) { return Values::Load(&samples[i * kBundle + line]); };
      Sweep<Values> forward(filter, sample(0));
      for (std::int64_t i = 0; i <= last; ++i) {
        forward.Next(filter, sample(i)).Store(&sums[i * kBundle + line]);
      }
      Sweep<Values> backward(filter, sample(last));
      for (std::int64_t i = last; i >= 0; --i) {
        double* sum = &sums[i * kBundle + line];
        (backward.Next(filter, sample(i)) + Values::Load(sum)).Store(sum);
      }
    }
    CopyBundle<double, float>({sums.data(), kBundle, 1}, bundle,
                              {out.data + first * out.lineStep, out.step, out.lineStep});
  }
}

template <class T>
void FilterBlock(const Host& host, const Block<const T>& in, int axis, const Deriche& filter, const Block<float>& out) {
  constexpr std::int64_t kLinesPerTask = 8 * kBundle;
  const int across = axis == 0 ? 1 : 0;
  const int outer = 3 - axis - across;
  const std::int64_t tasks = DivideUp(in.size[across], kLinesPerTask);
  ParallelFor(host, tasks * in.size[outer], [&](std::int64_t task) {
    Index3 first{};
    first[across] = task % tasks * kLinesPerTask;
    first[outer] = task / tasks;
    LineSource input{nullptr, nullptr, in.strides[axis], in.strides[across]};
    std::get<const T*&>(std::tie(input.floats, input.doubles)) = in.data + Offset(first, in.strides);
    FilterLines(input, {std::min(kLinesPerTask, in.size[across] - first[across]), in.size[axis]}, filter,
                {out.data + Offset(first, out.strides), out.strides[axis], out.strides[across]});
  });
}

}  // namespace

void ApplyDeriche(const Host& host, const Block<const float>& in, int axis, const Deriche& filter,
                  const Block<float>& out) {
  FilterBlock(host, in, axis, filter, out);
}

void ApplyDeriche(const Host& host, const Block<const double>& in, int axis, const Deriche& filter,
                  const Block<float>& out) {
  FilterBlock(host, in, axis, filter, out);
}

}  // namespace cudafilters::convolution
