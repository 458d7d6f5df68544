#include "cli/arguments.h"
#include "cli/commands.h"

namespace cudafilters::cli {
namespace {

void AddRegister(CLI::App& command, RegisterOptions& options) {
  command.add_option("FIXED", options.fixed.path, "An image file that ITK reads, or a DICOM folder")->required();
  command.add_option("MOVING", options.moving.path, "The image to move")->required();
  command.add_option("-o,--output", options.output, "The folder for the results")->type_name("DIR")->required();
  VisitSettings(options.settings, [&](const std::string& name, auto& value, const char* help) {
    using Value = std::decay_t<decltype(value)>;
    if constexpr (std::is_enum_v<Value>) {
      AddChoice(command, "--" + name, value, help);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      AddNumber(command, "--" + name, value, help)->capture_default_str();
    } else {
      AddNumber(command, "--" + name, value, help);
    }
  });
  command.add_option("--fixed-mask", options.fixedMask, "Use FIXED only where this image is not zero")
      ->type_name("FILE");
  command.add_option("--moving-mask", options.movingMask, "Use MOVING only where this image is not zero")
      ->type_name("FILE");
  command.add_option("--initial", options.initial, "Try all poses, or start only from the headers or from a transform")
      ->type_name("search|header|FILE")
      ->capture_default_str();
  command.add_option("--channel", options.channels, "A further pair that guides the deformation; the first weighs 1")
      ->type_name("FIXED MOVING WEIGHT")
      ->transform(PlainNumber().application_index(2))
      ->allow_extra_args(false);
  const auto addGuide = [&](const char* name, auto& files, const char* help) {
    command
        .add_option_function<std::vector<std::string>>(
            name, [&files](const std::vector<std::string>& given) { files.emplace(given[0], given[1]); }, help)
        ->type_name("FIXED MOVING")
        ->type_size(2)
        ->expected(1)
        ->allow_extra_args(false);
  };
  addGuide("--landmarks", options.landmarks, "Two lists of matching points, which steer every stage");
  addGuide("--guide-labels", options.guideLabels, "Two label maps, whose shared labels steer every stage");
  command.add_option("--labels", options.labels, "A label map of MOVING, to carry onto FIXED")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--points", options.points, "Points or a surface of MOVING, to carry onto FIXED")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_flag("--error-map", options.settings.errorMap,
                   "Write error.nii.gz, the distance in mm that holds 9 in 10 errors");
  command.add_flag("--jacobian", options.jacobian, "Write jacobian.nii.gz, the ratio of moving to fixed volume");
  command.add_flag("--ants", options.ants, "Write the transform as the files that ANTs would, too");
  AddNumber(command, options.fixed.volumeOption, options.fixed.volume, "Which volume of a 4D FIXED, counted from 0");
  AddNumber(command, options.moving.volumeOption, options.moving.volume, "Which volume of a 4D MOVING");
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
  AddNumber(command, "--spacing", options.spacing, "Keep the field of view, with one voxel size or one for each axis")
      ->type_name("MM[,MM,MM]")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->excludes(reference);
  AddTransformFiles(command, options.transforms,
                    "Maps output points to IMAGE's, perhaps volume by volume. Of several, the first listed acts first");
  AddNamed<Interpolation>(command, "--interpolation", options.interpolation,
                          "By default label for a label map, and else linear");
  AddNumber(command, "--fill", options.fill, "The value of voxels outside IMAGE; by default air for a CT, else 0");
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
  AddNumber(command, "--sigma", options.sigma, "The Gaussian's standard deviation")->type_name("MM")->required();
}

void AddHistogram(CLI::App& command, HistogramOptions& options) {
  command.add_option("IMAGE", options.images, "One image, or two on one grid")->expected(1, 2)->required();
  AddNumber(command, "--bins", options.bins, "The number of bins for each image")->required();
  AddNumber(command, "--range", options.range,
            "By default the finite minimum and maximum. Give it twice for two ranges")
      ->type_name("LOW HIGH")
      ->type_size(2)
      ->allow_extra_args(false);
  command.add_option("--mask", options.mask, "Count only where this image is not zero")->type_name("FILE");
  AddNumber(command, "--volume", options.volume, "Which volume of a 4D file, counted from 0");
  command.add_option("-o,--output", options.output, "The JSON file to write")->type_name("FILE")->required();
  command.add_option("--plot", options.plot, "A picture to write too")->type_name("FILE.png");
  AddBackend(command, options.backend);
}

const CommandFamily kImageCommands(0, [](CommandTable& table) {
  table.Add("register", "Align MOVING to FIXED, from any starting pose", AddRegister, RunRegister);
  table.Add("resample", "Put IMAGE on another grid, through any transforms", AddResample, RunResample);
  table.Add("convolve", "Convolve IMAGE with KERNEL", AddConvolve, RunConvolve);
  table.Add("smooth", "Blur IMAGE with a Gaussian", AddSmooth, RunSmooth);
  table.Add("histogram", "Count the values of one image, or the pairs of two", AddHistogram, RunHistogram);
});

}  // namespace
}  // namespace cudafilters::cli
