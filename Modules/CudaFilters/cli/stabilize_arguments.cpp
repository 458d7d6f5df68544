#include "cli/arguments.h"
#include "cli/stabilize_command.h"

namespace cudafilters::cli {
namespace {

void AddStabilize(CLI::App& command, StabilizeOptions& options) {
  command.add_option("SERIES", options.series, "A 4D image")->required();
  command.add_option("-o,--output", options.output, "The folder for the results")->type_name("DIR")->required();
  command
      .add_option("--reference", options.reference,
                  "A volume, counted from 0, or an image of any grid and contrast; the middle volume by default")
      ->type_name("N|IMAGE");
  AddChoice(command, "--grid", options.grid, "The grid of the corrected series, if the reference is an image");
  AddChoice(command, "--interpolation", options.settings.interpolation, "For the corrected series");
  AddNumber(command, "--fill", options.settings.fill,
            "For voxels that have left the field of view; by default air for a CT, and else 0")
      ->type_name("VALUE");
  AddNamed<PixelType>(command, "--output-type", options.outputType, "The series' own by default; integers are rounded");
  AddBackend(command, options.backend);
  command.footer(
      "Writes corrected.nii.gz, mean.nii.gz, transforms.tfm, motion.tsv, motion.png and report.json.\n"
      "Exits with 3 if a pose is doubtful.");
}

const CommandFamily kStabilizeCommand(1, [](CommandTable& table) {
  table.Add("stabilize", "Correct the motion in a series of volumes", AddStabilize, RunStabilize);
});

}  // namespace
}  // namespace cudafilters::cli
