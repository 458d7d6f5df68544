#include "cli/arguments.h"
#include "cli/study_commands.h"

namespace cudafilters::cli {
namespace {

void AddStudyOptions(CLI::App& command, std::string& output, RegistrationSettings& settings, Backend& backend) {
  command.add_option("-o,--output", output, "The folder for the results")->type_name("DIR")->required();
  AddChoice(command, "--transform", settings.transform, "The kind of motion to find");
  AddChoice(command, "--metric", settings.metric, "The measure of a match; auto chooses for each stage");
  AddNumber(command, "--smoothness", settings.smoothness,
            "Of a deformation, 0.5 to 16; twice as much halves the detail")
      ->capture_default_str();
  AddBackend(command, backend);
}

void AddTemplate(CLI::App& command, TemplateOptions& options) {
  command.add_option("IMAGE", options.images, "Two or more images of one contrast, on any grids")->required();
  AddStudyOptions(command, options.output, options.settings.registration, options.backend);
  AddNumber(command, "--rounds", options.settings.rounds, "Of registering and averaging")->capture_default_str();
  command.footer(
      "Writes template.nii.gz, report.json, and a result folder for each image. After an interruption, run it again.\n"
      "Exits with 3 if an image was left out.");
}

void AddFuse(CLI::App& command, FuseOptions& options) {
  command.add_option("IMAGE", options.image, "The image to label")->required();
  command.add_option("--atlas", options.atlases, "An image and its label map; repeat it for each atlas")
      ->type_name("IMAGE LABELS")
      ->allow_extra_args(false)
      ->required();
  AddStudyOptions(command, options.output, options.settings, options.backend);
  command.footer("Writes labels.nii.gz, confidence.nii.gz and report.json. Exits with 3 if an atlas was left out.");
}

void AddCompose(CLI::App& command, ComposeOptions& options) {
  AddTransformFiles(command, options.transforms,
                    "Maps the reference's points. Of several, the first listed acts first");
  command.add_option("--reference", options.reference, "Take the grid of this image")->type_name("IMAGE")->required();
  command.add_option("-o,--output", options.output, "The field to write")->type_name("FIELD")->required();
  AddBackend(command, options.backend);
}

const CommandFamily kStudyCommands(1, [](CommandTable& table) {
  table.Add("template", "Make the unbiased average of a group of images", AddTemplate, RunTemplate);
  table.Add("fuse", "Label IMAGE from many atlases", AddFuse, RunFuse);
  table.Add("compose", "Write a chain of transforms as one displacement field", AddCompose, RunCompose);
});

}  // namespace
}  // namespace cudafilters::cli
