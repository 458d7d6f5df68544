#include "core/sets/segments.h"

#include <iomanip>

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

std::string ExtentOf(const Geometry& grid, char separator) {
  return Concat(0, separator, grid.size[0] - 1, separator, 0, separator, grid.size[1] - 1, separator, 0, separator,
                grid.size[2] - 1);
}

// Slicer's spelling of a grid: the 4 by 4 matrix from voxels to RAS, by rows, and then the extent.
std::string ReferenceGeometryOf(const Geometry& grid) {
  const Affine toRas = Affine{Diagonal({{-1, -1, 1}}), {}} * grid.IndexToPhysical();
  std::string text;
  for (int row = 0; row < 3; ++row) {
    const Vec3& entries = toRas.linear[row];
    text += Concat(std::setprecision(17), entries[0], ';', entries[1], ';', entries[2], ';', toRas.offset[row], ';');
  }
  return Concat(text, "0;0;0;1;", ExtentOf(grid, ';'), ';');
}

}  // namespace

SegmentFields SegmentsOn(const Geometry& grid, SegmentFields fields) {
  constexpr std::string_view kGridEntry = "Reference image geometry|";  // The grid on which Slicer edits segments.
  for (auto& [key, value] : fields) {
    if (key.substr(key.rfind('_') + 1) == "Extent") {
      value = ExtentOf(grid, ' ');
    } else if (key == "Segmentation_ReferenceImageExtentOffset") {
      value = "0 0 0";
    } else if (const std::size_t entry = value.find(kGridEntry);
               key == "Segmentation_ConversionParameters" && entry != std::string::npos) {
      const std::size_t begin = entry + kGridEntry.size();
      value.replace(begin, value.find_first_of("|&", begin) - begin, ReferenceGeometryOf(grid));
    }
  }
  return fields;
}

void MergeSegments(SegmentFields& all, const SegmentFields& more, const std::string& subject) {
  if (all.empty()) {
    all = more;
    return;
  }
  const SegmentNames known = SegmentsOf(all, 1);
  std::size_t count = known.size();
  for (const auto& segment : SegmentsOf(more, 1)) {
    if (const auto same = known.find(segment.first); same != known.end() && same->second == segment.second) {
      continue;
    }
    for (const auto& other : known) {
      if (other.first == segment.first || other.second == segment.second) {
        throw InputError(Concat(subject, " has '", segment.second, "' as label ", segment.first.second,
                                ", where another has '", other.second, "' as label ", other.first.second,
                                "; give each segment the same name and label in every map."));
      }
    }
    const std::string key = Concat("Segment", count++, "_");
    all.insert({{key + "ID", "Label_" + segment.first.second},
                {key + "Name", segment.second},
                {key + "Layer", "0"},
                {key + "LabelValue", segment.first.second},
                {key + "Extent", ""}});
  }
}

void RequireSameLabels(const SegmentFields& fixed, const SegmentFields& moving) {
  const SegmentNames others = SegmentsOf(moving, 1);
  for (const auto& segment : SegmentsOf(fixed, 1)) {
    const auto namesake =
        std::find_if(others.begin(), others.end(), [&](const auto& other) { return other.second == segment.second; });
    if (namesake != others.end() && std::find(others.begin(), others.end(), segment) == others.end()) {
      throw InputError(Concat("The fixed guide has '", segment.second, "' as label ", segment.first.second,
                              " and the moving one as label ", namesake->first.second,
                              "; give each segment the same label in both."));
    }
  }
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
