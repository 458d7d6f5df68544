#include "core/histogram/histogram.h"

#include <algorithm>
#include <numeric>

#include "core/histogram/tiled_voxels.h"
#include "core/image/backend_choice.h"

namespace cudafilters {
namespace {

constexpr double kSecondsPerVoxel = 4e-9;  // On one host thread.

constexpr double kRangeShare = 0.4;  // Of the progress.

std::vector<double> EdgesFor(const Binning& binning, const ValueRange& range) {
  if (!binning.makeEdges) {
    return EvenEdges(binning.bins, range);
  }
  std::vector<double> edges = binning.makeEdges(range);
  if (static_cast<std::int64_t>(edges.size()) != binning.bins + 1) {
    throw InputError(Concat("A histogram of ", binning.bins, " bins cannot have ", edges.size(),
                            " edges; give one more edge than bins."));
  }
  if (!std::all_of(edges.begin(), edges.end(), [](double edge) { return std::isfinite(edge); })) {
    throw InputError(Concat("The bin edges for the range from ", range.low, " to ", range.high,
                            " are not all finite; give a narrower range."));
  }
  if (!std::is_sorted(edges.begin(), edges.end())) {
    throw InputError("The bin edges descend; give them from the lowest to the highest.");
  }
  return edges;
}

struct Tally {
  std::vector<std::vector<double>> edges;
  std::vector<std::uint64_t> positions;  // The slots of `SlotLayout`, without the last two.
  std::uint64_t nonFinite = 0;
  std::uint64_t maskedOut = 0;
};

Tally Count(const Executor& executor, const std::vector<ImageView>& images, const std::vector<Binning>& binnings,
            const std::optional<ImageView>& mask) {
  std::int64_t cells = 1;
  std::size_t slots = 1;
  std::size_t thresholds = 0;
  for (const Binning& binning : binnings) {
    Validate(binning);
    cells *= binning.bins;
    slots *= binning.bins + 2;
    thresholds += binning.bins + 1;
  }
  if (cells > kMostBins) {
    throw InputError(Concat("A joint histogram cannot have ", binnings[0].bins, " x ", binnings[1].bins,
                            " bins; give at most ", kMostBins, " in all."));
  }
  constexpr std::size_t kScratchBytes = 64 << 10;
  TiledVoxels voxels(executor, images, mask,
                     slots * sizeof(std::uint64_t) + thresholds * sizeof(double) + kScratchBytes);

  std::array<Extremes, 2> extremes;
  const bool search = !binnings.front().range || !binnings.back().range;
  if (search) {
    voxels.ForEachTile("Finding the range", 0, kRangeShare, [&](const VoxelTile& tile) {
      for (int image = 0; image < tile.images; ++image) {
        if (!binnings[image].range) {
          extremes[image].Merge(executor.Dispatch([&](const auto& on) { return FindExtremes(on, tile, image); }));
        }
      }
    });
  }

  Tally tally;
  std::vector<BinTable> tables;
  for (std::size_t image = 0; image < images.size(); ++image) {
    const auto [low, high] = extremes[image];
    // Adding zero settles its sign, which would depend on the order of the voxels.
    const ValueRange found = low <= high ? ValueRange{low + 0.0, high + 0.0} : ValueRange{0, 1};
    tally.edges.push_back(EdgesFor(binnings[image], binnings[image].range.value_or(found)));
    tables.emplace_back(executor, tally.edges.back(), images[image].pixels.type);
  }
  const SlotLayout layout =
      tables.size() == 1 ? SlotLayout(tables[0].axis()) : SlotLayout(tables[0].axis(), tables[1].axis());
  Buffer<std::uint64_t> counts(executor, layout.Slots());
  counts.Zero();
  voxels.ForEachTile("Counting", search ? kRangeShare : 0, 1, [&](const VoxelTile& tile) {
    executor.Dispatch([&](const auto& on) { AddCounts(on, tile, layout, counts.data()); });
  });
  tally.positions = counts.ToVector();
  tally.nonFinite = tally.positions[layout.nonFinite];
  tally.maskedOut = tally.positions[layout.MaskedOut()];
  tally.positions.resize(layout.nonFinite);
  executor.Progress(1, "Counting");
  return tally;
}

std::uint64_t Sum(const std::vector<std::uint64_t>& counts) {
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

double Entropy(const std::vector<std::uint64_t>& counts) {
  const auto total = static_cast<double>(Sum(counts));
  double entropy = 0;
  for (const std::uint64_t count : counts) {
    if (count > 0) {
      const double share = static_cast<double>(count) / total;
      entropy -= share * std::log(share);
    }
  }
  return entropy;
}

}  // namespace

void Validate(const Binning& binning) {
  const std::int64_t bins = binning.bins;
  const std::optional<ValueRange>& range = binning.range;
  if (bins < 1 || bins > kMostBins) {
    throw InputError(Concat("A histogram cannot have ", bins == 0 ? "zero" : Concat(bins), " bins; give from 1 to ",
                            kMostBins, " bins."));
  }
  if (range && !(std::isfinite(range->low) && std::isfinite(range->high))) {
    throw InputError(Concat("The histogram's range from ", range->low, " to ", range->high,
                            " is not finite; give two finite numbers."));
  }
  if (range && range->low > range->high) {
    throw InputError(Concat("The histogram's range from ", range->low, " to ", range->high,
                            " is reversed; give the low end first."));
  }
}

std::vector<double> EvenEdges(std::int64_t bins, ValueRange range) {
  Validate(Binning{bins, range});
  if (range.low == range.high) {
    range = {range.low - 0.5, range.high + 0.5};
  }
  // A range too wide for a double is worked out at half its size.
  const double scale = std::isfinite(range.high - range.low) ? 1 : 2;
  const double low = range.low / scale;
  const double step = (range.high / scale - low) / static_cast<double>(bins);
  std::vector<double> edges(bins + 1, range.high);
  for (std::int64_t i = 0; i < bins; ++i) {
    const volatile double rise = static_cast<double>(i) * step;  // NumPy rounds it; a fused multiply-add would not.
    edges[i] = std::min(scale * (rise + low), range.high);
  }
  return edges;
}

Histogram ComputeHistogram(const ImageView& image, const Binning& binning, const std::optional<ImageView>& mask,
                           const Context& context) {
  const Executor executor(Settle(context, JobCost{kSecondsPerVoxel * ValuesIn(image)}.With(image).With(mask)));
  Tally tally = Count(executor, {image}, {binning}, mask);
  Histogram histogram;
  histogram.edges = std::move(tally.edges[0]);
  histogram.below = tally.positions.front();
  histogram.above = tally.positions.back();
  histogram.counts = std::move(tally.positions);
  histogram.counts.pop_back();
  histogram.counts.erase(histogram.counts.begin());
  histogram.nonFinite = tally.nonFinite;
  histogram.maskedOut = tally.maskedOut;
  histogram.backend = executor.backend();
  histogram.device = executor.DeviceName();
  return histogram;
}

JointHistogram ComputeJointHistogram(const ImageView& first, const ImageView& second,
                                     const std::array<Binning, 2>& binnings, const std::optional<ImageView>& mask,
                                     const Context& context) {
  const Executor executor(
      Settle(context, JobCost{2 * kSecondsPerVoxel * ValuesIn(first)}.With(first).With(second).With(mask)));
  Tally tally = Count(executor, {first, second}, {binnings[0], binnings[1]}, mask);
  JointHistogram histogram;
  histogram.edges = {std::move(tally.edges[0]), std::move(tally.edges[1])};
  const std::int64_t columns = binnings[1].bins;
  histogram.counts.reserve(binnings[0].bins * columns);
  for (std::int64_t row = 1; row <= binnings[0].bins; ++row) {
    const auto start = tally.positions.begin() + row * (columns + 2) + 1;
    histogram.counts.insert(histogram.counts.end(), start, start + columns);
  }
  histogram.outside = Sum(tally.positions) - Sum(histogram.counts);
  histogram.nonFinite = tally.nonFinite;
  histogram.maskedOut = tally.maskedOut;
  histogram.information = InformationOf(histogram.counts, columns);
  histogram.backend = executor.backend();
  histogram.device = executor.DeviceName();
  return histogram;
}

Information InformationOf(const std::vector<std::uint64_t>& counts, std::size_t columns) {
  if (columns == 0 || counts.size() % columns != 0) {
    throw InputError(Concat(counts.size(), " counts do not make rows of ", columns, "; give a whole table."));
  }
  std::vector<std::uint64_t> rowSums(counts.size() / columns);
  std::vector<std::uint64_t> columnSums(columns);
  for (std::size_t row = 0; row < rowSums.size(); ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      rowSums[row] += counts[row * columns + column];
      columnSums[column] += counts[row * columns + column];
    }
  }
  Information information;
  information.entropies = {Entropy(rowSums), Entropy(columnSums)};
  information.jointEntropy = Entropy(counts);
  information.mutual = std::max(0.0, information.entropies[0] + information.entropies[1] - information.jointEntropy);
  if (information.jointEntropy > 0) {
    information.normalizedMutual = 1 + information.mutual / information.jointEntropy;
  }
  return information;
}

}  // namespace cudafilters
