#include "cli/filter_commands.h"
#include "cli/register_outputs.h"
#include "cli/slicer/foreground.h"
#include "cli/slicer/run.h"
#include "core/formats/fields.h"
#include "core/pictures/overlay.h"
#include "core/registration/report.h"
#include "io/image_writer.h"
#include "io/pictures.h"

namespace cudafilters::cli::slicer {
namespace {

// Each of our models includes the stiffer ones, so the freest of BRAINSFit's phases stands for them all.
std::optional<TransformModel> FreestPhase(const Parameters& parameters) {
  const std::map<std::string, TransformModel> models{{"Rigid", TransformModel::Rigid},
                                                     {"ScaleVersor3D", TransformModel::Similarity},
                                                     {"ScaleSkewVersor3D", TransformModel::Affine},
                                                     {"Affine", TransformModel::Affine},
                                                     {"BSpline", TransformModel::BSpline},
                                                     {"SyN", TransformModel::Deformable}};
  std::vector<std::string> phases;
  for (const auto& model : models) {
    if (parameters.On("use" + model.first)) {
      phases.push_back(model.first);
    }
  }
  std::optional<TransformModel> freest;
  for (const std::string& phase : phases.empty() ? parameters.Words("transformType") : phases) {
    if (models.count(phase) == 0) {
      parameters.Refuse("transformType", Concat("cannot hold '", phase, "'; choose from Rigid, ScaleVersor3D, ",
                                                "ScaleSkewVersor3D, Affine, BSpline and SyN."));
    }
    freest = std::max(freest.value_or(TransformModel::Rigid), models.at(phase));
  }
  return freest;
}

bool MatchesCentres(const Parameters& parameters) {
  return parameters.Text("initializeTransformMode").rfind("use", 0) == 0;
}

RegistrationSettings SettingsOf(const Parameters& parameters) {
  const std::map<std::string, Metric> metrics{{"MMI", Metric::Auto},
                                              {"MIH", Metric::MutualInformation},
                                              {"NC", Metric::Correlation},
                                              {"MSE", Metric::MeanSquares},
                                              {"NMI", Metric::NormalizedMutualInformation},
                                              {"LNCC", Metric::LocalCorrelation},
                                              {"NGF", Metric::GradientFields},
                                              {"SSC", Metric::SelfSimilarity}};
  const std::optional<TransformModel> model = FreestPhase(parameters);
  RegistrationSettings settings;
  settings.transform = model.value_or(settings.transform);
  settings.metric = metrics.at(parameters.Text("costMetric"));
  settings.linear = parameters.Choice<LinearStage>("linearStage");
  settings.errorMap = parameters.File("errorMap").has_value();
  if (parameters.Changed("smoothness")) {
    settings.smoothness = parameters.Number("smoothness");
  }
  if (const std::vector<double> limits = parameters.Numbers("numberOfIterations"); !limits.empty()) {
    settings.iterations =
        std::min(settings.iterations, static_cast<int>(*std::max_element(limits.begin(), limits.end())));
  }
  if (!model && (MatchesCentres(parameters) || parameters.File("initialTransform"))) {
    settings.iterations = 0;
  }
  return settings;
}

void RequireAgreement(const Parameters& parameters, const RegistrationSettings& settings) {
  const auto refuseUnless = [&](bool allowed, std::initializer_list<const char*> names, const char* rest) {
    for (const char* name : names) {
      if (!allowed && parameters.Changed(name)) {
        parameters.Refuse(name, rest);
      }
    }
  };
  const bool deforms = Deforms(settings.transform) || settings.initialWarp;
  const std::string& masking = parameters.Text("maskProcessingMode");
  const std::string& start = parameters.Text("initializeTransformMode");
  const int masks = (parameters.File("fixedBinaryVolume") ? 1 : 0) + (parameters.File("movingBinaryVolume") ? 1 : 0);
  if (deforms) {
    RequireHoldsDeformation(parameters, "outputTransform");
    RequireHoldsDeformation(parameters, "bsplineTransform");
  }
  refuseUnless(!deforms, {"linearTransform"}, "cannot hold a deformation; use --outputTransform.");
  refuseUnless(deforms, {"bsplineTransform", "fixedVolume2", "movingVolume2", "smoothness", "linearStage"},
               "is for a deformation; leave it out, or add --useBSpline or --useSyN.");
  refuseUnless(masking == "ROI", {"fixedBinaryVolume", "movingBinaryVolume"},
               "would not be used; add --maskProcessingMode ROI.");
  refuseUnless(masking != "ROI" || masks > 0, {"maskProcessingMode"},
               "ROI has no mask; add --fixedBinaryVolume or --movingBinaryVolume.");
  refuseUnless(masking == "ROIAUTO", {"outputFixedVolumeROI", "outputMovingVolumeROI"},
               "has no mask to write; add --maskProcessingMode ROIAUTO.");
  refuseUnless(!MatchesCentres(parameters), {"initialTransform"},
               "and --initializeTransformMode both set the start; leave out one of them.");
  refuseUnless(start != "useCenterOfROIAlign" || masks == 2 || masking == "ROIAUTO", {"initializeTransformMode"},
               "useCenterOfROIAlign needs two masks; give both, or --maskProcessingMode ROIAUTO.");
  refuseUnless(start != "useCenterOfHeadAlign" || settings.iterations > 0, {"initializeTransformMode"},
               "useCenterOfHeadAlign is supported only as the start of a registration; add --useRigid.");
  refuseUnless(parameters.Text("interpolationMode") != "ResampleInPlace" ||
                   (!deforms && settings.transform == TransformModel::Rigid),
               {"interpolationMode"}, "ResampleInPlace needs a rigid result; choose Linear, or only --useRigid.");
}

RegisterOptions OptionsOf(const Parameters& parameters) {
  const auto source = [&](const std::string& side) {
    const std::string index = side + "VolumeTimeIndex";
    return io::ImageSource{parameters.RequiredFile(side + "Volume"), "The " + side + " image",
                           parameters.Integer(index), parameters.Spelling(index), true};
  };
  RegisterOptions options;
  options.fixed = source("fixed");
  options.moving = source("moving");
  options.settings = SettingsOf(parameters);
  RequireAgreement(parameters, options.settings);
  options.fixedMask = parameters.File("fixedBinaryVolume");
  options.movingMask = parameters.File("movingBinaryVolume");
  options.initial = parameters.File("initialTransform")
                        .value_or(parameters.Text("initializeTransformMode") == "Off" ? "header" : "search");
  const auto pairOf = [&](const std::string& name) -> std::optional<std::pair<std::string, std::string>> {
    if (!parameters.File("fixed" + name) && !parameters.File("moving" + name)) {
      return {};
    }
    return std::pair(parameters.RequiredFile("fixed" + name), parameters.RequiredFile("moving" + name));
  };
  if (const auto channel = pairOf("Volume2")) {
    options.channels.emplace_back(channel->first, channel->second, 1);
  }
  options.landmarks = pairOf("Landmarks");
  options.guideLabels = pairOf("GuideLabels");
  return options;
}

Vec3 CentreOf(const io::Image& image, const std::optional<io::Image>& mask, const std::string& mode) {
  return mode == "useGeometryAlign"      ? image.geometry.Centre()
         : mode == "useCenterOfROIAlign" ? CentreOfMass(*mask, true)
                                         : CentreOfMass(image, false);
}

// The smoothness at which a B-spline's cubic cells have the volume of those that were asked for.
double SmoothnessOfGrid(const Parameters& parameters, const Geometry& fixed, const Geometry& moving) {
  constexpr double kVoxelsPerCell = 8;  // At a smoothness of 1, and of the coarser image.
  std::vector<double> cells = parameters.Numbers("splineGridSize");
  cells = cells.size() == 1 ? std::vector(3, cells[0]) : parameters.Numbers("splineGridSize", 3);
  int axes = 0;
  Vec3 volumes{{1, 1, 1}};  // Of a cell, and of each image's voxel.
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] < 1) {
      parameters.Refuse("splineGridSize", Concat("cannot hold ", cells[axis], "; give numbers from 1 up."));
    }
    if (fixed.size[axis] > 1) {
      const double cell = static_cast<double>(fixed.size[axis]) * fixed.spacing[axis] / cells[axis];
      volumes = Diagonal({{cell, fixed.spacing[axis], moving.spacing[axis]}}) * volumes;
      ++axes;
    }
  }
  const double voxelsPerCell = std::pow(volumes[0] / std::max(volumes[1], volumes[2]), 1.0 / std::max(axes, 1));
  return std::clamp(voxelsPerCell / kVoxelsPerCell, kLeastSmoothness, kMostSmoothness);
}

PixelType OutputType(const Parameters& parameters) {
  const std::map<std::string, PixelType> types{{"float", PixelType::Float32}, {"short", PixelType::Int16},
                                               {"ushort", PixelType::UInt16}, {"int", PixelType::Int32},
                                               {"uint", PixelType::UInt32},   {"uchar", PixelType::UInt8}};
  const std::string& name = parameters.Text("outputVolumePixelType");
  if (const double fill = parameters.Number("backgroundFillValue"); !Holds(types.at(name), fill)) {
    parameters.Refuse("backgroundFillValue", Concat(fill, " does not fit the pixel type ", name,
                                                    "; choose another value, or another --outputVolumePixelType."));
  }
  return types.at(name);
}

io::Image Warped(const Parameters& parameters, const RegisterInputs& inputs, const RegistrationResult& result,
                 PixelType type, const Context& context) {
  const std::string& mode = parameters.Text("interpolationMode");
  if (mode == "ResampleInPlace") {
    const Affine back = Inverse(result.transform);
    const Mat3 stretch = back.linear - NearestRotation(back.linear);
    if (Trace(stretch * Transposed(stretch)) > 1e-8) {
      parameters.Refuse("interpolationMode", "ResampleInPlace needs a rigid result; give a rigid --initialTransform.");
    }
    io::Image moved = Resampled(inputs.moving, inputs.moving.geometry, {{}, Interpolation::Nearest}, type, context);
    moved.geometry.origin = back(moved.geometry.origin);
    moved.geometry.direction = back.linear * moved.geometry.direction;
    return moved;
  }
  ResampleSettings settings{result.chain, Interpolation::Sinc, *result.settings.fill};
  if (mode == "NearestNeighbor") {
    settings.interpolation = Interpolation::Nearest;
  } else if (mode == "Linear" || mode == "BSpline") {
    settings.interpolation = parameters.Choice<Interpolation>("interpolationMode");
  } else if (mode == "WindowedSinc") {
    settings.sincWindow = SincWindow::Hamming;
    settings.sincRadius = 5;
  } else {
    settings.sincWindow = parameters.Choice<SincWindow>("interpolationMode");
  }
  io::Image warped = Resampled(inputs.moving, inputs.fixed.geometry, settings, type, context);
  warped.layout = formats::InSpaceOf(inputs.fixed.layout, warped.layout);
  return warped;
}

}  // namespace

ExitStatus RunRegisterModule(const Parameters& parameters) {
  using Path = std::filesystem::path;
  const RegisterOptions options = OptionsOf(parameters);
  const PixelType type = OutputType(parameters);
  RequireAnOutput(parameters);
  Validate(options.settings);
  Run run(parameters);
  std::optional<RegisterInputs> read;
  run.Start([&] { read.emplace(options); }, parameters.Integer("numberOfThreads"));
  RegisterInputs& inputs = *read;
  RequireAgreement(parameters, inputs.settings);  // Only now is it known whether the initial transform deforms.
  std::map<std::string, Run::Writer> writers;

  if (parameters.Text("maskProcessingMode") == "ROIAUTO") {
    const double closing = parameters.Number("ROIAutoClosingSize");
    const double margin = parameters.Number("ROIAutoDilateSize");
    inputs.fixedMask = FindForeground(inputs.fixed, closing, margin, run.Until(0.05));
    inputs.movingMask = FindForeground(inputs.moving, closing, margin, run.Until(0.1));
    writers["outputFixedVolumeROI"] = run.WriterOf(*inputs.fixedMask);
    writers["outputMovingVolumeROI"] = run.WriterOf(*inputs.movingMask);
  }
  RegistrationSettings settings = inputs.settings;
  settings.fill = parameters.Number("backgroundFillValue");
  if (MatchesCentres(parameters)) {
    const std::string& mode = parameters.Text("initializeTransformMode");
    settings.initial.offset =
        CentreOf(inputs.moving, inputs.movingMask, mode) - CentreOf(inputs.fixed, inputs.fixedMask, mode);
  }
  if (settings.transform == TransformModel::BSpline && !parameters.Changed("smoothness")) {
    settings.smoothness = SmoothnessOfGrid(parameters, inputs.fixed.geometry, inputs.moving.geometry);
  }

  const RegistrationResult result = Register(inputs.Pair(), settings, {}, run.Until(0.95));
  std::optional<io::Image> warped;
  if (parameters.File("outputVolume")) {
    warped = Warped(parameters, inputs, result, type, run.Until());
    writers["outputVolume"] = run.WriterOf(*warped);
  }
  std::optional<io::Image> errors;
  if (result.errorMap) {
    writers["errorMap"] = run.WriterOf(errors.emplace(ErrorImage(result, inputs.fixed)));
  }
  run.Warn(DescribeStrays(result));
  const int dimension = inputs.fixed.geometry.dimension;
  for (const char* name : {"outputTransform", "linearTransform", "bsplineTransform"}) {
    writers[name] = [&](const Path& path) { io::WriteTransform(result.chain, result.centre, dimension, path); };
  }
  writers["strippedOutputTransform"] = [&](const Path& path) {
    const Vec3 shift = result.transform(result.centre) - result.centre;
    io::WriteTransform(AboutCentre(NearestRotation(result.transform.linear), result.centre, shift), result.centre,
                       dimension, path);
  };
  writers["report"] = [&](const Path& path) { io::WriteText(ReportJson(result), path); };
  writers["overlay"] = [&](const Path& path) {
    const Picture overlay = DrawOverlay(inputs.fixed.view(), inputs.moving.view(), result);
    io::WritePicture(overlay, path);
  };
  run.ReturnVerdict(result.verdict.Doubtful(), Describe(result.verdict), Summary(result));
  return run.Finish(std::move(writers));
}

}  // namespace cudafilters::cli::slicer
