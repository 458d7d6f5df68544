#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/terminal.h"

namespace cudafilters::cli {
namespace {

template <class Enum>
void AddChoice(CLI::App& command, const std::string& name, Enum& value, const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [name, &value](const std::string& text) { value = ParseName<Enum>(text, name); }, help)
      ->type_name(Choices<Enum>())
      ->default_str(NameOf(value));
}

void AddBackend(CLI::App& command, Backend& backend) {
  AddChoice(command, "--backend", backend, "Where to compute; auto follows CUDAFILTERS_BACKEND, else prefers the GPU");
}

CLI::App* AddRegister(CLI::App& app, RegisterOptions& options) {
  CLI::App& command = *app.add_subcommand("register", "Align MOVING to FIXED, from any starting pose");
  command.add_option("FIXED", options.fixed.path, "An image file that ITK reads, or a DICOM folder")->required();
  command.add_option("MOVING", options.moving.path, "The image to move")->required();
  command.add_option("-o,--output", options.output, "The folder for the results")->type_name("DIR")->required();
  AddChoice(command, "--transform", options.settings.transform, "The kind of motion to find");
  AddChoice(command, "--metric", options.settings.metric, "The measure of a match; auto is mi");
  command.add_option("--fixed-mask", options.fixedMask, "Use FIXED only where this image is not zero")
      ->type_name("FILE");
  command.add_option("--moving-mask", options.movingMask, "Use MOVING only where this image is not zero")
      ->type_name("FILE");
  command.add_option("--initial", options.initial, "Try all poses, or start only from the headers or from a transform")
      ->type_name("search|header|FILE")
      ->capture_default_str();
  command
      .add_option("--iterations", options.settings.iterations, "The most on each fine level; 0 only judges the start")
      ->capture_default_str();
  command.add_option("--fill", options.settings.fill, "The value of warped voxels outside MOVING")
      ->capture_default_str();
  command.add_option(options.fixed.volumeOption, options.fixed.volume, "Which volume of a 4D FIXED, counted from 0");
  command.add_option(options.moving.volumeOption, options.moving.volume, "Which volume of a 4D MOVING");
  AddBackend(command, options.backend);
  command.footer(
      "Writes transform.h5 (fixed to moving points), inverse.h5, warped.nii.gz, overlay.png and report.json.\n"
      "Exit status: 0 aligned; 1 failed; 2 bad arguments or input; 3 written, but the alignment is doubtful.");
  return &command;
}

ExitStatus Run(int argc, char** argv) {
  CLI::App app("Medical image registration on the GPU", "cudafilters");
  app.set_version_flag("--version", Version());
  app.require_subcommand(0, 1);
  RegisterOptions registerOptions;
  const CLI::App* registerCommand = AddRegister(app, registerOptions);
  Backend backend = Backend::Auto;
  CLI::App* infoCommand = app.add_subcommand("info", "Show the version, and what each back end would run on");
  AddBackend(*infoCommand, backend);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Done;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw InputError(Concat(error.what(), "; see 'cudafilters ", command, "--help'."));
  }
  if (registerCommand->parsed()) {
    return RunRegister(registerOptions);
  }
  if (infoCommand->parsed()) {
    return RunInfo(backend);
  }
  throw InputError("No command was given; see 'cudafilters --help'.");
}

int Fail(const char* sentence, ExitStatus status) {
  ClearProgress();
  std::cerr << "cudafilters: " << sentence << '\n';
  return static_cast<int>(status);
}

}  // namespace
}  // namespace cudafilters::cli

int main(int argc, char** argv) {
  using cudafilters::cli::ExitStatus;
  using cudafilters::cli::Fail;
  try {
    return static_cast<int>(cudafilters::cli::Run(argc, argv));
  } catch (const cudafilters::InputError& error) {
    return Fail(error.what(), ExitStatus::BadInput);
  } catch (const std::bad_alloc&) {
    return Fail("The machine ran out of memory; close other programs or use smaller images.", ExitStatus::Failed);
  } catch (const std::exception& error) {
    return Fail(error.what(), ExitStatus::Failed);
  }
}
