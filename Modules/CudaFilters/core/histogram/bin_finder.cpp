#include "core/histogram/bin_finder.h"

#include <algorithm>

#include "core/base/extent.h"
#include "core/base/host/parallel_for.h"

namespace cudafilters {
namespace {

constexpr std::int64_t kEdgesPerTask = 8192;
constexpr std::size_t kMostNarrowBins = (1 << 20) - 1;  // Beyond it, float has no room for the overhang.
constexpr double kWorstEstimate = 0.4;                  // In bins. It has to be less than the overhang.

template <class Real>
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

// The least pixel value that is not below `edge`.
template <class Real>
Real FirstFrom(double edge, bool integers) {
  const double least = integers ? std::ceil(edge) : edge;
  const auto rounded = static_cast<Real>(least);
  return rounded < least ? std::nextafter(rounded, kInfinity<Real>) : rounded;
}

template <class Real>
Real LastBefore(Real threshold, bool integers) {
  const Real previous = std::nextafter(threshold, -kInfinity<Real>);
  return integers ? std::floor(previous) : previous;
}

// Fills `thresholds`, and measures the estimate against them.
template <class Real>
BinFinder<Real> Fit(const Host& host, const std::vector<double>& edges, bool integers, std::vector<Real>& thresholds) {
  constexpr Real kOverhang = BinFinder<Real>::kOverhang;
  BinFinder<Real> finder;
  finder.bins = static_cast<int>(edges.size() - 1);
  finder.low = static_cast<Real>(edges.front());
  finder.binsPerUnit = static_cast<Real>(finder.bins / (edges.back() - edges.front()));
  finder.top = static_cast<Real>(finder.bins) + kOverhang;

  const std::int64_t count = finder.bins + 1;
  const std::int64_t tasks = DivideUp(count, kEdgesPerTask);
  std::vector<Real> from(tasks);
  std::vector<Real> to(tasks);
  thresholds.resize(count);
  ParallelFor(host, tasks, [&](std::int64_t task) {
    Real least = kOverhang;
    Real most = -kOverhang;
    for (std::int64_t i = task * kEdgesPerTask; i < std::min(count, (task + 1) * kEdgesPerTask); ++i) {
      // The last bin is closed.
      const double edge = i < finder.bins ? edges[i] : std::nextafter(edges[i], kInfinity<double>);
      thresholds[i] = FirstFrom<Real>(edge, integers);
      least = std::min(least, finder.Estimate(thresholds[i]) - static_cast<Real>(i));
      most = std::max(most, finder.Estimate(LastBefore(thresholds[i], integers)) - static_cast<Real>(i));
    }
    from[task] = least;
    to[task] = most;
  });
  finder.doubtFrom = *std::min_element(from.begin(), from.end());
  finder.doubtTo = *std::max_element(to.begin(), to.end());
  finder.even = std::isfinite(finder.low) && std::isnormal(finder.binsPerUnit) && finder.doubtFrom > -kWorstEstimate &&
                finder.doubtTo < kWorstEstimate;
  return finder;
}

}  // namespace

BinTable::BinTable(const Executor& executor, const std::vector<double>& edges, PixelType type) {
  const bool integers = type != PixelType::Float32 && type != PixelType::Float64;
  if ((type == PixelType::Float32 || SizeOf(type) <= 2) && edges.size() - 1 <= kMostNarrowBins) {
    std::vector<float> thresholds;
    axis_.narrow = Fit(executor.host(), edges, integers, thresholds);
    if (axis_.narrow.even) {
      narrow_ = Buffer<float>(executor, thresholds);
      axis_.narrow.thresholds = narrow_.data();
      return;
    }
  }
  std::vector<double> thresholds;
  axis_.wide = Fit(executor.host(), edges, integers, thresholds);
  wide_ = Buffer<double>(executor, thresholds);
  axis_.wide.thresholds = wide_.data();
}

}  // namespace cudafilters
