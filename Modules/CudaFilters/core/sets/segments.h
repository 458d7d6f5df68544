#pragma once

#include <map>

#include "core/sets/label_overlap.h"

namespace cudafilters {

/// The header fields in which Slicer describes the segments of a label map.
using SegmentFields = std::map<std::string, std::string>;

/// The fields once the map lies on `grid`. Slicer reads each segment only within the extent that they give for it.
SegmentFields SegmentsOn(const Geometry& grid, SegmentFields fields);

/// Adds the segments of a map with one layer that `all` lacks. Throws `InputError`, which `subject` opens, if the two
/// give one name to different labels or one label to different names.
void MergeSegments(SegmentFields& all, const SegmentFields& more, const std::string& subject);

/// Throws `InputError` if a fixed and a moving guide give one segment's name to different labels.
void RequireSameLabels(const SegmentFields& fixed, const SegmentFields& moving);

/// A region is called by its segment's name or else by its label, and by its place too where that alone is ambiguous.
std::vector<std::string> RegionNames(const std::vector<LabelRegion>& regions, const SegmentFields& fields, int layers);

}  // namespace cudafilters
