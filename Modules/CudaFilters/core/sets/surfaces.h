#pragma once

#include <optional>

#include "core/sets/segments.h"

// The surfaces of a label map's regions.

namespace cudafilters {

/// An area for a 2D grid.
double VoxelVolume(const Geometry& grid);

/// The centres of the faces between the voxels that have `label`, or by default any but 0, and the others. The map's
/// own faces are none of them, since anatomy goes on beyond a field of view. `role` opens error messages.
std::vector<Vec3> SurfacePoints(const ImageView& map, bool segmentation, std::optional<std::int64_t> label,
                                const std::string& role, const Context& context = {});

/// From the centre of each voxel on one region's surface to the nearest on the other's.
struct SurfaceDistance {
  double mean;         ///< Over the voxels of both surfaces.
  double hausdorff95;  ///< The larger of the two directions' 95th percentiles.
};

/// A row of the table of overlaps.
struct RegionComparison {
  std::array<std::int64_t, 2> labels;
  std::uint64_t shared;  ///< In voxels.
  double dice;
  double jaccard;
  std::array<std::string, 2> names;
  std::array<double, 2> volumes;
  std::optional<SurfaceDistance> distance;
};

struct ComparisonSettings {
  std::array<SegmentFields, 2> segments;
  bool background = false;  ///< Whether to list label 0.
  bool distances = true;
};

/// A row for each two regions that share a voxel or a name. A name that one map lacks gets a row with itself, unless
/// the maps name their regions differently and it has a row already. Distances are measured between counterparts:
/// regions of one name, and those that are each other's best match by Dice.
std::vector<RegionComparison> CompareRegions(const LabelOverlap& overlap, const ImageView& first,
                                             const ImageView& second, const ComparisonSettings& settings,
                                             const Context& context = {});

}  // namespace cudafilters
