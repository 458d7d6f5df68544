#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace cudafilters::cli {
namespace {

// `value` is an `Enum` or an optional one.
template <class Enum, class Value>
CLI::Option* AddNamed(CLI::App& command, const std::string& name, Value& value, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [name, &value](const std::string& text) { value = ParseName<Enum>(text, name); }, help)
      ->type_name(Choices<Enum>());
}

template <class Enum>
void AddChoice(CLI::App& command, const std::string& name, Enum& value, const std::string& help) {
  AddNamed<Enum>(command, name, value, help)->default_str(NameOf(value));
}

void AddBackend(CLI::App& command, Backend& backend) {
  AddChoice(command, "--backend", backend, "Where to compute; auto follows CUDAFILTERS_BACKEND, else prefers the GPU");
}

void AddRegister(CLI::App& command, RegisterOptions& options) {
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
}

void AddFilter(CLI::App& command, FilterOptions& options, const std::string& defaultType) {
  command.add_option("IMAGE", options.input, "An image file that ITK reads, or a DICOM folder")->required();
  command.add_option("-o,--output", options.output, "The image to write")->type_name("FILE")->required();
  AddNamed<PixelType>(command, "--output-type", options.outputType,
                      "By default " + defaultType + "; integers are rounded")
      ->transform(CLI::Transformer(std::map<std::string, std::string>{{"float32", "float"}, {"float64", "double"}},
                                   CLI::ignore_case)
                      .description(""));
  AddBackend(command, options.backend);
}

void AddResample(CLI::App& command, ResampleOptions& options) {
  AddFilter(command, options, "IMAGE's");
  CLI::Option* reference =
      command.add_option("--reference", options.reference, "Take the grid of this image")->type_name("IMAGE");
  command.add_option("--spacing", options.spacing, "Keep the field of view, with one voxel size or one for each axis")
      ->type_name("MM[,MM,MM]")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->excludes(reference);
  const auto addTransform = [&](const char* name, bool inverted, const char* help) {
    command
        .add_option_function<std::string>(
            name,
            [&options, inverted](const std::string& path) {
              options.transforms.push_back({path, inverted});
            },
            help)
        ->type_name("FILE")
        ->trigger_on_parse();
  };
  addTransform("--transform", false, "Maps output points to IMAGE's. Of several, the first listed acts first");
  addTransform("--inverse-transform", true, "The inverse of a linear transform, at its place in that list");
  AddNamed<Interpolation>(command, "--interpolation", options.interpolation,
                          "By default linear, and label for a segmentation");
  command.add_option("--fill", options.fill, "The value of voxels outside IMAGE")->capture_default_str();
}

void AddConvolve(CLI::App& command, ConvolveOptions& options) {
  AddFilter(command, options, "float");
  command.add_option("KERNEL", options.kernel, "An image of weights; its spacing is ignored")->required();
  AddChoice(command, "--method", options.settings.method, "auto takes the fastest");
  AddChoice(command, "--boundary", options.settings.boundary, "What lies beyond IMAGE's edges");
  command.add_flag("--normalize", options.settings.normalize, "Divide KERNEL by its sum");
}

void AddSmooth(CLI::App& command, SmoothOptions& options) {
  AddFilter(command, options, "float");
  command.add_option("--sigma", options.sigma, "The Gaussian's standard deviation")->type_name("MM")->required();
}

void AddHistogram(CLI::App& command, HistogramOptions& options) {
  command.add_option("IMAGE", options.images, "One image, or two on one grid")->expected(1, 2)->required();
  command.add_option("--bins", options.bins, "The number of bins for each image")->required();
  command
      .add_option("--range", options.range, "By default the finite minimum and maximum. Give it twice for two ranges")
      ->type_name("LOW HIGH")
      ->type_size(2)
      ->allow_extra_args(false);
  command.add_option("--mask", options.mask, "Count only where this image is not zero")->type_name("FILE");
  command.add_option("--volume", options.volume, "Which volume of a 4D file, counted from 0");
  command.add_option("-o,--output", options.output, "The JSON file to write")->type_name("FILE")->required();
  command.add_option("--plot", options.plot, "A picture to write too")->type_name("FILE.png");
  AddBackend(command, options.backend);
}

// Adds a command that, once parsed, sets `chosen` to run it.
template <class Options, class Run>
void AddCommand(CLI::App& app, const char* name, const char* help, void (*addOptions)(CLI::App&, Options&), Run run,
                std::function<ExitStatus()>& chosen) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand(name, help);
  addOptions(command, *options);
  command.callback([&chosen, options, run] { chosen = [options, run] { return run(*options); }; });
}

}  // namespace

ExitStatus RunCommandLine(int argc, char** argv) {
  CLI::App app("Medical image registration and its filters on the GPU", "cudafilters");
  app.set_version_flag("--version", Version());
  app.require_subcommand(0, 1);
  std::function<ExitStatus()> chosen;
  AddCommand(app, "register", "Align MOVING to FIXED, from any starting pose", AddRegister, RunRegister, chosen);
  AddCommand(app, "resample", "Put IMAGE on another grid, through any transforms", AddResample, RunResample, chosen);
  AddCommand(app, "convolve", "Convolve IMAGE with KERNEL", AddConvolve, RunConvolve, chosen);
  AddCommand(app, "smooth", "Blur IMAGE with a Gaussian", AddSmooth, RunSmooth, chosen);
  AddCommand(app, "histogram", "Count the values of one image, or the pairs of two", AddHistogram, RunHistogram,
             chosen);
  AddCommand(app, "info", "Show the version, and what each back end would run on", AddBackend, RunInfo, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitStatus::Done;
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw InputError(Concat(error.what(), "; see 'cudafilters ", command, "--help'."));
  }
  if (!chosen) {
    throw InputError("No command was given; see 'cudafilters --help'.");
  }
  return chosen();
}

}  // namespace cudafilters::cli
