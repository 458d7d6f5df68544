#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"

// The samples of a view are its voxels, and their dimensions are its components. All arithmetic is in double, and
// distances are not squared.

namespace cudafilters {

constexpr int kMostSampleDimensions = 4096;
constexpr int kMostNeighbours = 256;

/// A table of `count` samples, each with its `dimension` values side by side.
template <class T>
ImageView ViewOfRows(const T* data, std::int64_t count, int dimension, Location location = Location::Host) {
  Geometry geometry;
  geometry.size[0] = count;
  return {{data, PixelTypeOf<T>(), DenseStrides(geometry.size, dimension), dimension}, geometry, location};
}

struct Distribution {
  std::vector<double> mean;
  std::vector<double> covariance;  ///< Symmetric and positive definite, row by row.
  std::int64_t count = 0;          ///< The samples that it was estimated from, or 0 if it was given.
  std::string name{};              ///< Optional; errors quote it.
};

/// The mean and the sample covariance, which divides by n - 1. Samples that are not finite, or where `mask` is zero,
/// are left out. The covariance may be singular; the functions that use it say so.
Distribution EstimateDistribution(const ImageView& samples, const std::optional<ImageView>& mask = std::nullopt,
                                  const Context& context = {});

/// Adds `share` times the mean variance to each variance, which makes a singular covariance usable.
Distribution Regularized(Distribution distribution, double share);

/// The distance of each sample from the distribution. `distances` has the samples' size and one component. A sample
/// that is not finite gets NaN.
void MahalanobisDistances(const ImageView& samples, const Distribution& distribution, const MutableImageView& distances,
                          const Context& context = {});

/// The distance between each query and each reference under `metric`'s covariance; its mean is not used. `distances`
/// is float or double, with a column for each reference and a row for each query.
void MahalanobisPairDistances(const ImageView& queries, const ImageView& references, const Distribution& metric,
                              const MutableImageView& distances, const Context& context = {});

struct MahalanobisNeighbour {
  double distance;     ///< NaN if there is no such neighbour, as for a query that is not finite,
  std::int64_t index;  ///< and then -1.
};

/// The `count` nearest references of each query in turn, nearest first, and of equals the earliest. The search is
/// exhaustive, and its memory is linear in the samples.
std::vector<MahalanobisNeighbour> MahalanobisNeighbours(const ImageView& queries, const ImageView& references,
                                                        const Distribution& metric, int count = 1,
                                                        const Context& context = {});

}  // namespace cudafilters
