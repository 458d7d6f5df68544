#pragma once

#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"
#include "core/sets/measure.h"

namespace cudafilters {

/// The voxels that have one label in one layer of a map.
struct LabelRegion {
  int layer;
  std::int64_t label;
  std::uint64_t voxels;
};

/// Two regions that share voxels, by their places in `LabelOverlap::first` and `LabelOverlap::second`.
struct RegionPair {
  std::size_t first;
  std::size_t second;
  std::uint64_t voxels;
};

/// Every label of one map against every label of another. The background, 0, is listed like any other.
struct LabelOverlap {
  std::vector<LabelRegion> first;  ///< Ordered by layer, and then by label.
  std::vector<LabelRegion> second;
  std::vector<RegionPair> pairs;  ///< Ordered by `first`, and then by `second`.
  std::uint64_t voxels = 0;       ///< In the grid.
  Backend backend = Backend::Auto;
  std::string device;

  double ScoreOf(const RegionPair& pair, SetMeasure measure) const {
    return Score(measure, static_cast<double>(pair.voxels), static_cast<double>(first[pair.first].voxels),
                 static_cast<double>(second[pair.second].voxels));
  }
};

/// The maps have one size, and are paired voxel by voxel. Each component of a pixel is a layer. Labels are whole
/// numbers of a magnitude under 2⁶³, in any pixel type, and memory grows only with the number of pairs that occur.
LabelOverlap ComputeLabelOverlap(const ImageView& first, const ImageView& second, const Context& context = {});

/// How well a source S, the first map, agrees with a target T, as ITK's `LabelOverlapMeasuresImageFilter` defines it.
/// A ratio whose denominator is 0 is 0.
struct OverlapMeasures {
  double dice = 0;
  double jaccard = 0;
  double targetOverlap = 0;       ///< |S ∩ T| / |T|
  double volumeSimilarity = 0;    ///< 2 (|S| − |T|) / (|S| + |T|)
  double falseNegativeError = 0;  ///< |T \ S| / |T|
  double falsePositiveError = 0;  ///< |S \ T| / the voxels outside T
  double falseDiscoveryRate = 0;  ///< |S \ T| / |S|
};

/// For one label, or else from the summed counts of all labels but 0. The maps must have one layer each.
OverlapMeasures MeasureOverlap(const LabelOverlap& overlap, std::optional<std::int64_t> label = std::nullopt);

}  // namespace cudafilters
