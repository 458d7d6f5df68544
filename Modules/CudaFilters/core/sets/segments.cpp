#include "core/sets/segments.h"

namespace cudafilters {
namespace {

// Segment names by layer and label, both as the header spells them.
using SegmentNames = std::map<std::pair<std::string, std::string>, std::string>;

SegmentNames SegmentsOf(const SegmentFields& fields, int layers) {
  SegmentNames names;
  for (int segment = 0; fields.count(Concat("Segment", segment, "_ID")) != 0; ++segment) {
    const auto field = [&](const char* name, const std::string& otherwise) {
      const auto found = fields.find(Concat("Segment", segment, "_", name));
      return found != fields.end() && !found->second.empty() ? found->second : otherwise;
    };
    // Before Slicer 4.11 each segment had a layer of its own, and the header did not say so.
    names[{field("Layer", layers > 1 ? std::to_string(segment) : "0"), field("LabelValue", "1")}] =
        field("Name", field("ID", ""));
  }
  return names;
}

}  // namespace

SegmentFields SegmentsOn(const Geometry& grid, SegmentFields fields) {
  for (auto& [key, value] : fields) {
    if (key.substr(key.rfind('_') + 1) == "Extent") {
      value = Concat("0 ", grid.size[0] - 1, " 0 ", grid.size[1] - 1, " 0 ", grid.size[2] - 1);
    } else if (key == "Segmentation_ReferenceImageExtentOffset") {
      value = "0 0 0";
    }
  }
  return fields;
}

std::vector<std::string> RegionNames(const std::vector<LabelRegion>& regions, const SegmentFields& fields, int layers) {
  const SegmentNames segments = SegmentsOf(fields, layers);
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const LabelRegion& region : regions) {
    const std::string label = std::to_string(region.label);
    const auto segment = segments.find({std::to_string(region.layer), label});
    ++uses[names.emplace_back(segment != segments.end() ? segment->second : label)];
  }
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (uses[names[i]] > 1) {
      names[i] += Concat(" (layer ", regions[i].layer, " label ", regions[i].label, ")");
    }
  }
  return names;
}

}  // namespace cudafilters
