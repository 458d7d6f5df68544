#include "io/point_pairs.h"

#include <map>
#include <numeric>

#include "core/base/names.h"
#include "io/text_cells.h"

namespace cudafilters::io {
namespace {

using IndexPairs = std::vector<std::pair<std::size_t, std::size_t>>;
using PlaceByName = std::map<std::string, std::size_t>;

// A label that is empty, or that several points have, names none.
PlaceByName NamedPoints(const PointList& set, bool anyCase) {
  std::multimap<std::string, std::size_t> all;
  for (std::size_t point = 0; point < set.labels.size(); ++point) {
    const std::string label(Trimmed(set.labels[point]));
    all.emplace(anyCase ? LowerCase(label) : label, point);
  }
  PlaceByName named;
  for (auto entry = all.begin(); entry != all.end(); entry = all.upper_bound(entry->first)) {
    if (!entry->first.empty() && all.count(entry->first) == 1) {
      named.insert(*entry);
    }
  }
  return named;
}

IndexPairs Namesakes(const PointList& fixed, const PointList& moving, bool anyCase) {
  const PlaceByName theirs = NamedPoints(moving, anyCase);
  IndexPairs pairs;
  for (const auto& [name, point] : NamedPoints(fixed, anyCase)) {
    if (const auto found = theirs.find(name); found != theirs.end()) {
      pairs.emplace_back(point, found->second);
    }
  }
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

// As IDs do that run from 0 in one program and from 1 in another.
bool LabelsCountRows(const PointList& set) {
  const std::size_t first = !set.labels.empty() && set.labels[0] == "0" ? 0 : 1;
  for (std::size_t point = 0; point < set.labels.size(); ++point) {
    if (set.labels[point] != std::to_string(first + point)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<PointPairs> PairByName(const PointList& fixed, const PointList& moving) {
  if (LabelsCountRows(fixed) && LabelsCountRows(moving)) {
    return std::nullopt;
  }
  IndexPairs pairs = Namesakes(fixed, moving, false);
  if (IndexPairs more = Namesakes(fixed, moving, true); more.size() > pairs.size()) {
    pairs = std::move(more);
  }
  if (pairs.size() == std::min(fixed.points.size(), moving.points.size())) {
    PointPairs found;
    for (const auto& [ours, theirs] : pairs) {
      found.fixed.push_back(ours);
      found.moving.push_back(theirs);
    }
    return found;
  }
  const auto crossed = std::find_if(pairs.begin(), pairs.end(), [](auto pair) { return pair.first != pair.second; });
  if (crossed == pairs.end()) {
    return std::nullopt;
  }
  throw InputError(Concat("'", fixed.name, "' and '", moving.name, "' have the label '", fixed.labels[crossed->first],
                          "' at points ", crossed->first + 1, " and ", crossed->second + 1, ", but only ", pairs.size(),
                          " labels in common; give each pair one label, or delete the points that have no partner."));
}

void RequireSameUnplaced(const PointList& fixed, const PointList& moving) {
  if (fixed.unplaced != moving.unplaced) {
    throw InputError(Concat("'", fixed.name, "' and '", moving.name, "' leave different points unplaced, so ",
                            "the rest do not pair up; place those points, or delete them from both lists."));
  }
}

std::vector<Landmark> PairLandmarks(const PointList& fixed, const PointList& moving) {
  std::optional<PointPairs> pairs = PairByName(fixed, moving);
  if (!pairs) {
    RequireSameUnplaced(fixed, moving);
    if (fixed.points.size() != moving.points.size()) {
      throw InputError(Concat("'", fixed.name, "' has ", fixed.points.size(), " landmarks and '", moving.name, "' has ",
                              moving.points.size(), "; give as many in each, or give each pair one label."));
    }
    std::vector<std::size_t> order(fixed.points.size());
    std::iota(order.begin(), order.end(), 0);
    pairs = PointPairs{order, order};
  }
  std::vector<Landmark> landmarks;
  for (std::size_t pair = 0; pair < pairs->fixed.size(); ++pair) {
    const std::size_t own = pairs->fixed[pair];
    landmarks.push_back(
        {fixed.points[own], moving.points[pairs->moving[pair]], fixed.labels.empty() ? "" : fixed.labels[own]});
  }
  return landmarks;
}

}  // namespace cudafilters::io
