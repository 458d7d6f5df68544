#include "cli/arguments.h"
#include "cli/sets_commands.h"

namespace cudafilters::cli {
namespace {

void AddOverlap(CLI::App& command, OverlapOptions& options) {
  command.add_option("LABELS_A", options.first, "A label map, or a Slicer .seg.nrrd with any layers")->required();
  command.add_option("LABELS_B", options.second, "Another on the same grid")->required();
  command.add_option("-o,--output", options.output, "The table to write")->type_name("FILE.csv")->required();
  command.add_flag("--background", options.background, "List label 0 too");
  AddBackend(command, options.backend);
  command.footer(
      "Writes Dice, Jaccard and both volumes for each pair of labels that share a voxel or a name, and for\n"
      "counterparts the mean surface distance and the 95% Hausdorff distance.");
}

void AddIntersect(CLI::App& command, IntersectOptions& options) {
  command.add_option("SETS", options.sets, "A text file with a line of whole numbers for each set")->required();
  command.add_option("-o,--output", options.output, "The whole matrix as .nrrd, or the matching pairs as .csv")
      ->type_name("FILE")
      ->required();
  command.add_option("--against", options.against, "Intersect with these sets, not with SETS itself")
      ->type_name("FILE");
  command.add_flag("--skip-empty", options.skipEmpty,
                   "Leave out lines without numbers, which are otherwise empty sets");
  AddChoice(command, "--measure", options.settings.measure, "What the matrix holds, or what pairs are judged by");
  AddNumber(command, "--min", options.minimum, "List the pairs whose measure is at least this");
  AddNumber(command, "--best", options.best, "List so many of the best pairs for each set");
  AddChoice(command, "--method", options.settings.method, "auto takes the faster; the result is the same");
  AddBackend(command, options.backend);
  command.footer("Sets are numbered from 0. A .csv has the columns set_a,set_b,intersection,dice,jaccard.");
}

const CommandFamily kSetCommands(3, [](CommandTable& table) {
  table.Add("overlap", "Compare every label of one map with every label of another", AddOverlap, RunOverlap);
  table.Add("intersect", "Count the elements that every two sets share", AddIntersect, RunIntersect);
});

}  // namespace
}  // namespace cudafilters::cli
