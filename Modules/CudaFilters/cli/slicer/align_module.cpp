#include "cli/align_command.h"
#include "cli/moved_points.h"
#include "cli/slicer/run.h"
#include "core/pictures/point_overlay.h"
#include "io/image_writer.h"
#include "io/pictures.h"
#include "io/point_file.h"

namespace cudafilters::cli::slicer {
namespace {

AlignOptions OptionsOf(const Parameters& parameters, bool landmarks) {
  const bool ontoLandmarks = landmarks && !parameters.File("fixedModel");
  if (!ontoLandmarks && parameters.File("fixedLandmarks")) {
    parameters.Refuse("fixedModel", "takes the place of --fixedLandmarks; give only one of them.");
  }
  AlignOptions options;
  options.fixed = parameters.RequiredFile(ontoLandmarks ? "fixedLandmarks" : "fixedModel");
  options.moving = parameters.RequiredFile(landmarks ? "movingLandmarks" : "movingModel");
  options.fixedCovariance = parameters.File("fixedCovariance");
  options.movingCovariance = parameters.File("movingCovariance");
  if (parameters.Changed("distance")) {
    options.distance = parameters.Choice<PointDistance>("distance");
  }
  options.settings.method = parameters.Choice<AlignmentMethod>("method");
  options.settings.transform = ParsePointModel(parameters.Text("transformType"), "--transformType");
  if (options.settings.transform == TransformModel::Deformable) {
    RequireHoldsDeformation(parameters, "outputTransform");
  }
  options.settings.stiffness = parameters.Number("stiffness");
  options.settings.paired = parameters.Text("pairing") != "unknown" && landmarks == ontoLandmarks;
  options.byName = parameters.Text("pairing") == "byName";
  if (options.settings.paired && parameters.File("initialTransform")) {
    parameters.Refuse("initialTransform",
                      "has no use when points are paired; leave it out, or give --pairing unknown.");
  }
  options.initial = parameters.File("initialTransform").value_or(parameters.On("noSearch") ? "none" : "search");
  return options;
}

}  // namespace

ExitStatus RunAlignModule(const Parameters& parameters) {
  using Path = std::filesystem::path;
  const bool landmarks = parameters.Declares("movingLandmarks");
  const char* output = landmarks ? "outputLandmarks" : "outputModel";
  const AlignOptions options = OptionsOf(parameters, landmarks);
  RequireAnOutput(parameters);
  Run run(parameters);
  std::optional<AlignInputs> inputs;
  run.Start([&] { inputs.emplace(options); });
  const io::PointList& moving = inputs->moving.set;
  if (const std::optional<std::string> path = parameters.File(output)) {
    io::RequireWritable(moving, *path);
  }

  const AlignmentResult result = Align(inputs->fixed.view, inputs->moving.view, inputs->settings, run.Until(0.95));
  const io::PointList aligned = Moved(moving, result.inverse, run.Until());
  run.ReturnVerdict(result.verdict.Doubtful(), Describe(result.verdict), Summary(result));
  run.Return("residual", result.residual);
  run.Return("inlierShare", result.inlierShare);
  return run.Finish(
      {{output, [&](const Path& path) { io::WritePoints(aligned, path); }},
       {"outputTransform",
        [&](const Path& path) { io::WriteTransform(result.transform, result.centre, result.dimension, path); }},
       {"report", [&](const Path& path) { io::WriteText(ReportJson(result), path); }},
       {"overlay", [&](const Path& path) {
          const Picture overlay = DrawPointOverlay(inputs->fixed.set.points, moving.points, aligned.points, result);
          io::WritePicture(overlay, path);
        }}});
}

}  // namespace cudafilters::cli::slicer
