#include "cli/overlap_command.h"

#include <iostream>

#include "cli/pair_table.h"
#include "cli/same_grid.h"
#include "cli/sets_commands.h"
#include "cli/terminal.h"
#include "core/sets/surfaces.h"
#include "io/image_reader.h"
#include "io/output_folder.h"

namespace cudafilters::cli {

io::Image ReadLabels(const std::string& path) {
  const std::string role = "The label map";
  io::Image map = io::ReadWholeImage(path, role);
  if (map.layout.Volumes() > 1 || (map.layout.IsColour() && !map.layout.segmentation)) {
    throw InputError(Describe(role, map.view()) + " is a series or in colour; give one volume of whole numbers.");
  }
  return map;
}

void WriteOverlapTable(const LabelOverlap& overlap, const io::Image& first, const io::Image& second, bool background,
                       const std::filesystem::path& path, const Context& context) {
  PairTable table(path, "label", {"volume_a_mm3", "volume_b_mm3", "mean_surface_distance_mm", "hausdorff95_mm"});
  const ComparisonSettings settings{{first.layout.segments, second.layout.segments}, background};
  for (const auto& [labels, shared, dice, jaccard, names, volumes, distance] :
       CompareRegions(overlap, first.view(), second.view(), settings, context)) {
    table.Add(names[0], names[1], shared, dice, jaccard,
              {volumes[0], volumes[1], distance ? std::optional(distance->mean) : std::nullopt,
               distance ? std::optional(distance->hausdorff95) : std::nullopt});
  }
  table.Close();
}

std::optional<OverlapMeasures> PooledOverlap(const LabelOverlap& overlap, const io::Image& first,
                                             const io::Image& second) {
  const auto isPlain = [](const io::Image& map) { return map.layout.components == 1 && map.layout.segments.empty(); };
  return isPlain(first) && isPlain(second) ? std::optional(MeasureOverlap(overlap)) : std::nullopt;
}

ExitStatus RunOverlap(const OverlapOptions& options) {
  if (LowerCase(std::filesystem::path(options.output).extension()) != ".csv") {
    throw InputError("-o cannot be '" + options.output + "'; give a .csv file.");
  }
  std::vector<io::Image> maps;
  const Context context = StartWhileReading(options.backend, [&] {
    maps.push_back(ReadLabels(options.first));
    maps.push_back(ReadLabels(options.second));
  });
  const io::Image& first = maps.front();
  const io::Image& second = maps.back();
  RequireSameGrid(first, second, "--interpolation label --reference");
  io::OutputFile output(options.output, {options.first, options.second});

  const LabelOverlap overlap = ComputeLabelOverlap(first.view(), second.view(), context);
  output.Publish([&](const std::filesystem::path& path) {
    WriteOverlapTable(overlap, first, second, options.background, path, context);
  });
  ClearProgress();
  if (const std::optional<OverlapMeasures> pooled = PooledOverlap(overlap, first, second)) {
    std::cout << "Pooled over equal labels: Dice " << pooled->dice << ", Jaccard " << pooled->jaccard << '\n';
  }
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
