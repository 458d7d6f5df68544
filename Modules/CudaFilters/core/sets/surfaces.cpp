#include "core/sets/surfaces.h"

#include <map>
#include <numeric>
#include <set>

#include "core/base/launch.h"
#include "core/image/host_image.h"
#include "core/points/nearest_points.h"
#include "core/sets/label_checks.h"

namespace cudafilters {
namespace {

using Surfaces = std::vector<std::vector<Vec3>>;

// Gathers what `visit(voxel, found)` finds in each row, in the voxels' order.
template <class Found, class Visit>
std::vector<Found> GatherByRow(const Index3& size, const Context& context, const Visit& visit) {
  std::vector<std::vector<Found>> rows(size[1] * size[2]);
  ForEachVoxel(Host{ResolveThreads(context.threads)}, size,
               [&](const Index3& voxel) { visit(voxel, rows[voxel[2] * size[1] + voxel[1]]); });
  std::vector<Found> all;
  for (const std::vector<Found>& row : rows) {
    all.insert(all.end(), row.begin(), row.end());
  }
  return all;
}

// For each region, the voxels that share a face with another region or with the outside.
Surfaces SurfaceVoxels(const ImageView& map, const std::vector<LabelRegion>& regions, const Context& context) {
  const HostImage readable(map, context);
  const Pixels pixels = readable.view().pixels;
  const Index3 size = map.geometry.size;
  using Found = std::pair<std::size_t, Index3>;
  const std::vector<Found> all = VisitPixelType(pixels.type, [&](auto zero) {
    return GatherByRow<Found>(size, context, [&](const Index3& voxel, std::vector<Found>& found) {
      for (int layer = 0; layer < pixels.components; ++layer) {
        const auto* at = static_cast<const decltype(zero)*>(pixels.data) + Offset(voxel, pixels.strides) + layer;
        bool bare = false;
        for (int axis = 0; axis < 3 && *at != 0 && !bare; ++axis) {
          const std::int64_t step = pixels.strides[axis];
          bare = size[axis] > 1 &&
                 (voxel[axis] == 0 || voxel[axis] == size[axis] - 1 || at[-step] != *at || at[step] != *at);
        }
        if (bare) {
          const auto region = std::partition_point(regions.begin(), regions.end(), [&](const LabelRegion& other) {
            return std::pair(other.layer, other.label) < std::pair(layer, static_cast<std::int64_t>(*at));
          });
          found.emplace_back(region - regions.begin(), voxel);
        }
      }
    });
  });
  Surfaces surfaces(regions.size());
  for (const auto& [region, voxel] : all) {
    surfaces[region].push_back(ToVec3(voxel));
  }
  return surfaces;
}

std::vector<double> SortedDistances(const std::vector<Vec3>& from, const std::vector<Vec3>& to,
                                    const Context& context) {
  PointSetView targets = ViewOf(to);
  targets.covariances = {Mat3{}};
  std::vector<double> distances;
  for (const NearestPoint& nearest :
       NearestPoints(targets, kDefaultNeighbours, "A surface", context).Find(ViewOf(from), "A surface")) {
    distances.push_back(std::sqrt(nearest.squaredDistance));
  }
  std::sort(distances.begin(), distances.end());
  return distances;
}

SurfaceDistance DistanceBetween(std::vector<Vec3> first, std::vector<Vec3> second, const Geometry& grid,
                                const Context& context) {
  const Mat3 toPhysical = grid.IndexToPhysical().linear;
  for (std::vector<Vec3>* points : {&first, &second}) {
    std::transform(points->begin(), points->end(), points->begin(), [&](const Vec3& at) { return toPhysical * at; });
  }
  SurfaceDistance result{0, 0};
  for (const auto& distances : {SortedDistances(first, second, context), SortedDistances(second, first, context)}) {
    const double place = 0.95 * static_cast<double>(distances.size() - 1);
    const double below = distances[static_cast<std::size_t>(place)];
    const double above = distances[static_cast<std::size_t>(std::ceil(place))];
    result.hausdorff95 = std::max(result.hausdorff95, below + (place - std::floor(place)) * (above - below));
    result.mean += std::accumulate(distances.begin(), distances.end(), 0.0);
  }
  result.mean /= static_cast<double>(first.size() + second.size());
  return result;
}

void AddMissedRegions(const LabelOverlap& overlap, const std::array<std::vector<std::string>, 2>& names, double voxel,
                      std::vector<RegionComparison>& rows) {
  std::array<std::map<std::string, LabelRegion>, 2> regions;
  std::array<std::set<std::string>, 2> listed;
  for (int side = 0; side < 2; ++side) {
    for (std::size_t place = 0; place < names[side].size(); ++place) {
      if (const LabelRegion& region = (side == 0 ? overlap.first : overlap.second)[place]; region.label != 0) {
        regions[side].emplace(names[side][place], region);
      }
    }
    for (const RegionComparison& row : rows) {
      if (row.labels[1 - side] != 0) {
        listed[side].insert(row.names[side]);
      }
    }
  }
  const std::size_t twins = std::count_if(regions[0].begin(), regions[0].end(),
                                          [&](const auto& own) { return regions[1].count(own.first) > 0; });
  const bool namedAlike = 2 * twins > std::min(regions[0].size(), regions[1].size());
  for (int side = 0; side < 2; ++side) {
    for (const std::string& name : names[side]) {
      const auto own = regions[side].find(name);
      if (own != regions[side].end() && regions[1 - side].count(name) == 0 &&
          (namedAlike || listed[side].count(name) == 0)) {
        rows.push_back({{own->second.label, own->second.label}, 0, 0, 0, {name, name}, {}, {}});
        rows.back().volumes[side] = voxel * static_cast<double>(own->second.voxels);
      }
    }
  }
}

}  // namespace

double VoxelVolume(const Geometry& grid) {
  return std::abs(Determinant(grid.IndexToPhysical().linear));
}

std::vector<Vec3> SurfacePoints(const ImageView& map, bool segmentation, std::optional<std::int64_t> label,
                                const std::string& role, const Context& context) {
  const std::string subject = Describe(role, map);
  Validate(map.geometry, subject);
  RequireLabelMap(map, segmentation, "segment it first, or give points", context);
  if (label && map.pixels.components > 1) {
    throw InputError(subject + " has several layers, in which a label need not be one segment; export that segment.");
  }
  const HostImage readable(map, context);
  const Pixels pixels = readable.view().pixels;
  const auto inside = [&](const Index3& voxel) {
    Pixels layer = pixels;
    for (int i = 0; i < pixels.components; ++i) {
      layer.data = static_cast<const std::byte*>(pixels.data) + i * SizeOf(pixels.type);
      if (const double value = layer.Load(voxel); label ? value == static_cast<double>(*label) : std::abs(value) > 0) {
        return true;
      }
    }
    return false;
  };
  const Index3 size = map.geometry.size;
  const Affine toPhysical = map.geometry.IndexToPhysical();
  std::vector<Vec3> points = GatherByRow<Vec3>(size, context, [&](const Index3& voxel, std::vector<Vec3>& found) {
    const bool here = inside(voxel);
    for (int axis = 0; axis < 3; ++axis) {
      if (Index3 next = voxel; ++next[axis] < size[axis] && inside(next) != here) {
        found.push_back(toPhysical(0.5 * (ToVec3(voxel) + ToVec3(next))));
      }
    }
  });
  if (points.empty()) {
    throw InputError(Concat(subject, " has no surface", label ? Concat(" of the label ", *label) : "",
                            "; check that the structure is in it, with something around it."));
  }
  return points;
}

std::vector<RegionComparison> CompareRegions(const LabelOverlap& overlap, const ImageView& first,
                                             const ImageView& second, const ComparisonSettings& settings,
                                             const Context& context) {
  const std::array names{RegionNames(overlap.first, settings.segments[0], first.pixels.components),
                         RegionNames(overlap.second, settings.segments[1], second.pixels.components)};
  const auto isRegions = [&](const RegionPair& pair) {
    return overlap.first[pair.first].label != 0 && overlap.second[pair.second].label != 0;
  };
  std::vector<RegionPair> pairs = overlap.pairs;
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < names[1].size(); ++place) {
    places[names[1][place]] = place;
  }
  for (std::size_t place = 0; place < names[0].size(); ++place) {
    if (const auto twin = places.find(names[0][place]); twin != places.end() && isRegions({place, twin->second, 0})) {
      pairs.push_back({place, twin->second, 0});
    }
  }
  const auto key = [](const RegionPair& pair) { return std::pair(pair.first, pair.second); };
  std::stable_sort(pairs.begin(), pairs.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  pairs.erase(std::unique(pairs.begin(), pairs.end(), [&](const auto& a, const auto& b) { return key(a) == key(b); }),
              pairs.end());

  std::array best{std::vector<double>(overlap.first.size()), std::vector<double>(overlap.second.size())};
  for (const RegionPair& pair : pairs) {
    const double dice = isRegions(pair) ? overlap.ScoreOf(pair, SetMeasure::Dice) : 0;
    best[0][pair.first] = std::max(best[0][pair.first], dice);
    best[1][pair.second] = std::max(best[1][pair.second], dice);
  }
  Context quiet = context;
  quiet.backend = overlap.backend;
  quiet.progress = {};
  std::array<Surfaces, 2> surfaces;
  if (settings.distances) {
    surfaces = {SurfaceVoxels(first, overlap.first, quiet), SurfaceVoxels(second, overlap.second, quiet)};
  }
  const double voxel = VoxelVolume(first.geometry);
  std::vector<RegionComparison> rows;
  for (const RegionPair& pair : pairs) {
    if (!settings.background && !isRegions(pair)) {
      continue;
    }
    RegionComparison& row = rows.emplace_back();
    row.labels = {overlap.first[pair.first].label, overlap.second[pair.second].label};
    row.shared = pair.voxels;
    row.dice = overlap.ScoreOf(pair, SetMeasure::Dice);
    row.jaccard = overlap.ScoreOf(pair, SetMeasure::Jaccard);
    row.names = {names[0][pair.first], names[1][pair.second]};
    row.volumes = {voxel * static_cast<double>(overlap.first[pair.first].voxels),
                   voxel * static_cast<double>(overlap.second[pair.second].voxels)};
    const bool bestMatch = row.dice >= std::max(best[0][pair.first], best[1][pair.second]);
    if (settings.distances && (bestMatch || row.names[0] == row.names[1]) && !surfaces[0][pair.first].empty() &&
        !surfaces[1][pair.second].empty()) {
      if (context.cancelled && context.cancelled()) {
        throw Cancelled();
      }
      row.distance = DistanceBetween(surfaces[0][pair.first], surfaces[1][pair.second], first.geometry, quiet);
    }
  }
  AddMissedRegions(overlap, names, voxel, rows);
  return rows;
}

}  // namespace cudafilters
