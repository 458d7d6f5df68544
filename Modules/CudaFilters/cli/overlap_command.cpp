#include <iostream>

#include "cli/files/image_reader.h"
#include "cli/files/output_folder.h"
#include "cli/pair_table.h"
#include "cli/same_grid.h"
#include "cli/sets_commands.h"
#include "cli/terminal.h"
#include "core/sets/label_overlap.h"

namespace cudafilters::cli {
namespace {

Image ReadLabels(const std::string& path) {
  const std::string role = "The label map";
  Image map = ReadWholeImage(path, role);
  if (map.layout.Volumes() > 1 || (map.layout.IsColour() && !map.layout.segmentation)) {
    throw InputError(Describe(role, map.view()) + " is a series or in colour; give one volume of whole numbers.");
  }
  return map;
}

// Segment names by layer and label, both as the header spells them.
using SegmentNames = std::map<std::pair<std::string, std::string>, std::string>;

SegmentNames SegmentsOf(const Layout& layout) {
  SegmentNames names;
  for (int segment = 0; layout.segments.count(Concat("Segment", segment, "_ID")) != 0; ++segment) {
    const auto field = [&](const char* name, const std::string& otherwise) {
      const auto found = layout.segments.find(Concat("Segment", segment, "_", name));
      return found != layout.segments.end() && !found->second.empty() ? found->second : otherwise;
    };
    // Before Slicer 4.11 each segment had a layer of its own, and the header did not say so.
    names[{field("Layer", layout.components > 1 ? std::to_string(segment) : "0"), field("LabelValue", "1")}] =
        field("Name", field("ID", ""));
  }
  return names;
}

// A region is called by its segment's name or else by its label, and by its place too where that alone is ambiguous.
std::vector<std::string> NamesOf(const std::vector<LabelRegion>& regions, const Layout& layout) {
  const SegmentNames segments = SegmentsOf(layout);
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

}  // namespace

ExitStatus RunOverlap(const OverlapOptions& options) {
  if (LowerCase(std::filesystem::path(options.output).extension()) != ".csv") {
    throw InputError("-o cannot be '" + options.output + "'; give a .csv file.");
  }
  std::vector<Image> maps;
  const Context context = StartWhileReading(options.backend, [&] {
    maps.push_back(ReadLabels(options.first));
    maps.push_back(ReadLabels(options.second));
  });
  const Image& first = maps.front();
  const Image& second = maps.back();
  RequireSameGrid(first, second, "--interpolation label --reference");
  OutputFile output(options.output, {options.first, options.second});

  const LabelOverlap overlap = ComputeLabelOverlap(first.view(), second.view(), context);
  const std::vector<std::string> firstNames = NamesOf(overlap.first, first.layout);
  const std::vector<std::string> secondNames = NamesOf(overlap.second, second.layout);
  output.Publish([&](const std::filesystem::path& path) {
    PairTable table(path, "label");
    for (const RegionPair& pair : overlap.pairs) {
      if (options.background || (overlap.first[pair.first].label != 0 && overlap.second[pair.second].label != 0)) {
        table.Add(firstNames[pair.first], secondNames[pair.second], pair.voxels,
                  overlap.ScoreOf(pair, SetMeasure::Dice), overlap.ScoreOf(pair, SetMeasure::Jaccard));
      }
    }
    table.Close();
  });
  ClearProgress();
  // Slicer hands out label values as it goes, so equal values in two of its files need not mean the same thing.
  const auto isPlain = [](const Image& map) { return map.layout.components == 1 && map.layout.segments.empty(); };
  if (isPlain(first) && isPlain(second)) {
    const OverlapMeasures pooled = MeasureOverlap(overlap);
    std::cout << "Pooled over equal labels: Dice " << pooled.dice << ", Jaccard " << pooled.jaccard << '\n';
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
