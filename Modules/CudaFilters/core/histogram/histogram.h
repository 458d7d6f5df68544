#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"

// Exact histograms of scalar images. A value v is in bin i when edges[i] <= v < edges[i + 1], compared in double
// precision, and the last bin also holds its upper edge. Images and mask are paired voxel by voxel, so they have to be
// of one size; where they lie in space is not looked at. Any of them may be on the device.

namespace cudafilters {

constexpr std::int64_t kMostBins = std::int64_t{1} << 28;  ///< For a joint histogram, in all.

struct ValueRange {
  double low = 0;
  double high = 0;
};

/// How one image's values are cut into bins.
struct Binning {
  std::int64_t bins = 256;
  /// By default from the least to the greatest finite value inside the mask, or from 0 to 1 if there is none.
  std::optional<ValueRange> range{};
  /// Makes the `bins + 1` edges, which have to be finite and may not descend, in place of `EvenEdges`.
  std::function<std::vector<double>(const ValueRange& range)> makeEdges{};
};

/// Throws `InputError` for too few or too many bins, and for a range that is reversed or not finite.
void Validate(const Binning& binning);

/// The edges that numpy.histogram makes in double precision. A range without width grows by 0.5 at either end.
std::vector<double> EvenEdges(std::int64_t bins, ValueRange range);

struct Histogram {
  std::vector<double> edges;
  std::vector<std::uint64_t> counts;
  // Every voxel is in one bin or in one of these four.
  std::uint64_t below = 0;
  std::uint64_t above = 0;
  std::uint64_t nonFinite = 0;  ///< NaN or infinite.
  std::uint64_t maskedOut = 0;
  Backend backend = Backend::Host;
  std::string device;
};

/// Counts the voxels of `image`, or only those where `mask` is not zero.
Histogram ComputeHistogram(const ImageView& image, const Binning& binning = {},
                           const std::optional<ImageView>& mask = {}, const Context& context = {});

/// In nats, over the pairs that are in a bin. Without any, the entropies are 0.
struct Information {
  std::array<double, 2> entropies{};
  double jointEntropy = 0;
  double mutual = 0;
  double normalizedMutual = 1;  ///< The sum of `entropies` over `jointEntropy`, from 1 to 2; 1 if that is 0 over 0.
};

struct JointHistogram {
  std::array<std::vector<double>, 2> edges;
  std::vector<std::uint64_t> counts;  ///< A row for each bin of the first image, as numpy.histogram2d orders them.
  // Every pair is in one bin or in one of these three.
  std::uint64_t outside = 0;    ///< Both values are finite, and at least one is beyond its range.
  std::uint64_t nonFinite = 0;  ///< At least one value is NaN or infinite.
  std::uint64_t maskedOut = 0;
  Information information;
  Backend backend = Backend::Host;
  std::string device;

  std::size_t Bins(int image) const { return edges[image].size() - 1; }
};

JointHistogram ComputeJointHistogram(const ImageView& first, const ImageView& second,
                                     const std::array<Binning, 2>& binnings = {},
                                     const std::optional<ImageView>& mask = {}, const Context& context = {});

/// The information in a table of counts whose rows are `columns` long.
Information InformationOf(const std::vector<std::uint64_t>& counts, std::size_t columns);

/// The text of the file that `cudafilters histogram` writes.
std::string HistogramJson(const Histogram& histogram);
std::string HistogramJson(const JointHistogram& histogram);

}  // namespace cudafilters
