#pragma once

#include <optional>

#include "core/image/image_pair.h"
#include "io/point_list.h"

namespace cudafilters::io {

/// Indices into the points of two lists, pair by pair.
struct PointPairs {
  std::vector<std::size_t> fixed;
  std::vector<std::size_t> moving;
};

/// The points that have the same label, in the fixed list's order, if each of the shorter list has a namesake. Nothing
/// if the labels say nothing against pairing by order. Throws `InputError` if they contradict it and do not all match.
std::optional<PointPairs> PairByName(const PointList& fixed, const PointList& moving);

/// Throws `InputError` if the two lists leave different entries unplaced, which shifts a pairing by order.
void RequireSameUnplaced(const PointList& fixed, const PointList& moving);

/// Pairs by name where that is possible, and else by order. Throws `InputError` if neither is.
std::vector<Landmark> PairLandmarks(const PointList& fixed, const PointList& moving);

}  // namespace cudafilters::io
