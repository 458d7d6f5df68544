#include "cli/arguments.h"
#include "cli/point_commands.h"

namespace cudafilters::cli {
namespace {

constexpr const char* kPointFile = "Points: .csv or plain columns, .fcsv, .mrk.json, .ply, .stl, .obj, .vtk or .vtp";

void AddAlign(CLI::App& command, AlignOptions& options) {
  command.add_option("FIXED", options.fixed, std::string(kPointFile) + "; or a label map or mask")->required();
  command.add_option("MOVING", options.moving, "The points or the label map to move, in the same unit")->required();
  command.add_option("-o,--output", options.output, "The folder for the results")->type_name("DIR")->required();
  AddNumber(command, "--fixed-label", options.fixedLabel, "Take the surface of this label of FIXED, not of all");
  AddNumber(command, "--moving-label", options.movingLabel, "The same for MOVING");
  command.add_option("--points", options.points, "Further points or a surface of MOVING, to carry onto FIXED")
      ->type_name("FILE")
      ->allow_extra_args(false);
  AddChoice(command, "--method", options.settings.method, "softassign also limits what each point may receive");
  TransformModel& model = options.settings.transform;
  const auto setModel = [&model](const std::string& text) { model = ParsePointModel(text, "--transform"); };
  command.add_option_function<std::string>("--transform", setModel, "The kind of motion to find")
      ->type_name(kPointModels)
      ->default_str(NameOf(model));
  AddNamed<PointDistance>(command, "--distance", options.distance,
                          "By default euclidean. Without a covariance, mahalanobis estimates them from neighbours");
  command
      .add_option("--covariance", options.movingCovariance,
                  "The noise of MOVING's points, in LPS: one matrix, or a row for each point. Implies mahalanobis")
      ->type_name("FILE");
  command.add_option("--fixed-covariance", options.fixedCovariance, "The same for FIXED")->type_name("FILE");
  CLI::Option* initial =
      command.add_option("--initial", options.initial, "Try all poses, or start only as they lie or from a transform")
          ->type_name("search|none|FILE")
          ->capture_default_str();
  command
      .add_flag("--paired", options.settings.paired,
                "Pair points by their labels where those match, and otherwise by order")
      ->excludes(initial);
  AddNumber(command, "--stiffness", options.settings.stiffness, "Of a deformation; more is smoother")
      ->capture_default_str();
  AddBackend(command, options.backend);
  command.footer(
      "Writes transform.h5 (fixed to moving points), inverse.h5, aligned.<MOVING's extension>, overlay.png and "
      "report.json.\nExit status: 0 aligned; 1 failed; 2 bad arguments or input; 3 written, but the alignment is "
      "doubtful.");
}

void AddTransformPoints(CLI::App& command, TransformPointsOptions& options) {
  command.add_option("POINTS", options.input, kPointFile)->required();
  command.add_option("-o,--output", options.output, "The points to write, in any of those formats")
      ->type_name("FILE")
      ->required();
  AddTransformFiles(command, options.transforms,
                    "Applied to the points in LPS. Of several, the first listed acts first");
  AddBackend(command, options.backend);
  command.footer(
      "A registration's transform.h5 carries fixed points to the moving image. To make moving points follow the warped "
      "image, give its inverse.h5.");
}

void AddMahalanobis(CLI::App& command, MahalanobisOptions& options) {
  command.add_option("QUERY", options.query, "Rows of numbers, points, or an image of channels or volumes")->required();
  command.add_option("REFERENCE", options.reference, "Samples of the distribution, with the same dimensions")
      ->required();
  command.add_option("-o,--output", options.output, "An image if QUERY is one, and otherwise a .csv or .txt file")
      ->type_name("FILE")
      ->required();
  command.add_option("--mask", options.mask, "Use an image REFERENCE only where this image is not zero")
      ->type_name("FILE");
  command.add_option("--covariance", options.covariance, "A matrix to use in place of REFERENCE's covariance")
      ->type_name("FILE");
  AddNumber(command, "--regularize", options.regularization, "Add this share of the mean variance to each variance")
      ->type_name("SHARE")
      ->capture_default_str();
  AddChoice(command, "--to", options.target, "Measure to REFERENCE's mean, to its nearest rows, or to all its rows");
  AddNumber(command, "--neighbours", options.neighbours, "How many nearest rows; by default 1")->type_name("N");
  AddBackend(command, options.backend);
}

const CommandFamily kPointCommands(2, [](CommandTable& table) {
  table.Add("align", "Align the points or surface MOVING to FIXED", AddAlign, RunAlign);
  table.Add("transform-points", "Move POINTS through transforms", AddTransformPoints, RunTransformPoints);
  table.Add("mahalanobis", "Measure how far each row or voxel of QUERY is from REFERENCE", AddMahalanobis,
            RunMahalanobis);
});

}  // namespace
}  // namespace cudafilters::cli
