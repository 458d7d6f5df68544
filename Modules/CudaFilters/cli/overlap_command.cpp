#include <iostream>

#include "cli/files/image_reader.h"
#include "cli/files/output_folder.h"
#include "cli/pair_table.h"
#include "cli/same_grid.h"
#include "cli/sets_commands.h"
#include "cli/terminal.h"
#include "core/sets/segments.h"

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
  const std::vector<std::string> firstNames =
      RegionNames(overlap.first, first.layout.segments, first.layout.components);
  const std::vector<std::string> secondNames =
      RegionNames(overlap.second, second.layout.segments, second.layout.components);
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
