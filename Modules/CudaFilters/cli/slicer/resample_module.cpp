#include <iostream>

#include "cli/filter_commands.h"
#include "cli/slicer/run.h"
#include "core/deformable/inverse.h"
#include "core/formats/diffusion.h"
#include "core/formats/fields.h"
#include "io/image_reader.h"
#include "io/transform_field.h"
#include "io/transform_file.h"

namespace cudafilters::cli::slicer {
namespace {

Vec3 ToVector(const std::vector<double>& numbers, std::size_t first = 0) {
  return {{numbers[first], numbers[first + 1], numbers[first + 2]}};
}

Mat3 ToMatrix(const std::vector<double>& numbers) {
  return {{ToVector(numbers, 0), ToVector(numbers, 3), ToVector(numbers, 6)}};
}

// Restates a grid in the space of the transforms, or back.
Geometry InOtherSpace(const Parameters& parameters, Geometry grid) {
  grid.dimension = 3;
  if (parameters.On("space")) {
    const Mat3 flip = Diagonal({{-1, -1, 1}});
    grid.origin = flip * grid.origin;
    grid.direction = flip * grid.direction;
  }
  return grid;
}

// The input joins the space of a reference.
Geometry OutputGrid(const Parameters& parameters, io::Image& input) {
  Geometry grid = input.geometry;
  if (const std::optional<std::string> path = parameters.File("referenceVolume")) {
    const formats::ImageSpace reference = io::ReadSpace(*path, "The reference image");
    grid = InOtherSpace(parameters, reference.geometry);
    input.layout = formats::InSpaceOf(reference.layout, input.layout);
  }
  if (parameters.Changed("outputImageSpacing")) {
    grid.spacing = ToVector(parameters.Numbers("outputImageSpacing", 3));
  }
  if (parameters.Changed("outputImageSize")) {
    const Vec3 size = ToVector(parameters.Numbers("outputImageSize", 3));
    auto values = static_cast<double>(input.layout.Volumes() * input.layout.components);
    for (int axis = 0; axis < 3; ++axis) {
      if (values *= size[axis]; !(size[axis] >= 1) || values > kMostValues) {
        parameters.Refuse("outputImageSize", Concat("cannot be ", parameters.Text("outputImageSize"),
                                                    "; give sizes from 1 up, for at most ", kMostValues, " values."));
      }
      grid.size[axis] = static_cast<std::int64_t>(size[axis]);
    }
  }
  if (parameters.Changed("outputImageOrigin")) {
    grid.origin = ToVector(parameters.Numbers("outputImageOrigin", 3));
  }
  if (parameters.Changed("directionMatrix")) {
    grid.direction = ToMatrix(parameters.Numbers("directionMatrix", 9));
  }
  Validate(grid, "The grid of --spacing, --origin and --direction_matrix");
  return grid;
}

// An h-field holds continuous indices of its own grid.
TransformChain ReadField(const Parameters& parameters, const std::string& path) {
  if (parameters.Text("typeOfField") == "displacement") {
    return io::ReadTransform(path, 3, "The deformation field", parameters.Choice<Backend>("backend"));
  }
  const TransformChain stored = io::ReadVectorImage(path, 3, "The deformation field");
  const ImageView& indices = stored.steps().front().field;
  const Mat3 toPhysical = indices.geometry.IndexToPhysical().linear;
  const Index3 size = indices.geometry.size;
  const auto shifts = std::make_shared<io::Image>(indices.geometry, PixelType::Float64, io::Layout{3});
  auto* shift = reinterpret_cast<Vec3*>(shifts->data());
  const Pixels components{indices.pixels.data, indices.pixels.type, {1, 3, 0}};
  for (std::int64_t at = 0; at < Product(size); ++at) {
    const Vec3 target{{components.Load({0, at, 0}), components.Load({1, at, 0}), components.Load({2, at, 0})}};
    shift[at] = toPhysical * (target - ToVec3({at % size[0], at / size[0] % size[1], at / size[0] / size[1]}));
  }
  return TransformChain::Displacement(shifts->view(), shifts);
}

TransformChain ReadTransformFile(const Parameters& parameters, const std::string& path) {
  if (parameters.On("centeredTransform")) {
    parameters.Refuse("centeredTransform", "applies only to --transform_matrix; set the centre in the transform.");
  }
  TransformChain chain = io::ReadTransform(path, 3, "The transform", parameters.Choice<Backend>("backend"));
  for (const char* name : {"transformsOrder", "notbulk"}) {
    if (parameters.Changed(name) && !chain.IsLinear() && chain.steps()[0].kind == TransformStep::Kind::LegacyBSpline) {
      parameters.Refuse(name, "is not supported for a B-spline of ITK 3; leave it out, or give a composite transform.");
    }
  }
  return chain;
}

Affine ManualTransform(const Parameters& parameters, const Geometry& input, const Geometry& output) {
  const std::vector<double> entries = parameters.Numbers("transformMatrix", 12);
  const Vec3 centre = parameters.On("centeredTransform")
                          ? (parameters.Text("imageCenter") == "input" ? input : output).Centre()
                          : ToVector(parameters.Numbers("rotationPoint", 3));
  const Affine map = AboutCentre(ToMatrix(entries), centre, ToVector(entries, 9));
  if (!IsInvertible(map)) {
    parameters.Refuse("transformMatrix", "is singular or not finite; give a matrix that can be inverted.");
  }
  return map;
}

ResampleSettings SettingsOf(const Parameters& parameters, const io::Image& input) {
  const std::map<std::string, Interpolation> interpolations{
      {"linear", input.layout.segmentation ? Interpolation::Label : Interpolation::Linear},
      {"nn", Interpolation::Nearest},
      {"ws", Interpolation::Sinc},
      {"bs", Interpolation::BSpline},
      {"label", Interpolation::Label}};
  ResampleSettings settings;
  if (const std::string& name = parameters.Text("interpolationType"); name != "auto") {
    settings.interpolation = interpolations.at(name);
  } else {
    const InterpolationChoice choice = DefaultInterpolation(input);
    settings.interpolation = choice.interpolation;
    std::cout << choice.Sentence("The input volume", "--interpolation") << '\n';
  }
  settings.sincWindow = static_cast<SincWindow>(std::string("hcwlb").find(parameters.Text("windowFunction")));
  settings.splineOrder = parameters.Integer("splineOrder");
  settings.fill = parameters.Number("defaultPixelValue");
  if (!Holds(input.type(), settings.fill)) {
    parameters.Refuse("defaultPixelValue",
                      Concat(settings.fill, " does not fit the pixel type ", input.type(), "; choose another value."));
  }
  return settings;
}

}  // namespace

ExitStatus RunResampleModule(const Parameters& parameters) {
  const std::optional<std::string> fieldPath = parameters.File("deffield");
  const std::optional<std::string> transformPath = parameters.File("transformationFile");
  if (fieldPath && !transformPath && parameters.On("inverseITKTransformation")) {
    parameters.Refuse("inverseITKTransformation", "does not apply to --defField; give the field as the transform.");
  }
  Run run(parameters);
  std::optional<io::Image> input;
  Geometry grid;
  TransformChain field;
  TransformChain transform;
  const auto read = [&] {
    input = io::ReadWholeImage(parameters.Text("inputVolume"));
    if (formats::IsDiffusion(input->layout)) {
      throw InputError(Describe("The image", input->view()) + " is a diffusion image, whose directions would not " +
                       "turn with it; use Resample Scalar/Vector/DWI Volume or Resample DTI Volume.");
    }
    input->geometry = InOtherSpace(parameters, input->geometry);
    grid = OutputGrid(parameters, *input);
    if (fieldPath) {
      field = ReadField(parameters, *fieldPath);
    }
    if (transformPath) {
      transform = ReadTransformFile(parameters, *transformPath);
    } else if (!fieldPath) {
      transform = ManualTransform(parameters, input->geometry, grid);
    }
  };
  run.Start(read, parameters.Integer("numberOfThread"));

  ResampleSettings settings = SettingsOf(parameters, *input);
  settings.transform =
      field.Then(parameters.On("inverseITKTransformation") ? Invert(transform, run.Until(0.3)) : transform);
  io::Image output = Resampled(*input, grid, settings, input->type(), run.Until());
  output.geometry = InOtherSpace(parameters, grid);
  return run.Finish({{"outputVolume", run.WriterOf(output)}});
}

}  // namespace cudafilters::cli::slicer
