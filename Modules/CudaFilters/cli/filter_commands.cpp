#include "cli/commands.h"
#include "cli/files/image_writer.h"
#include "cli/files/output_folder.h"
#include "cli/files/transform_file.h"
#include "cli/segments.h"
#include "cli/terminal.h"
#include "core/convolution/gaussian.h"
#include "core/image/fill.h"

namespace cudafilters::cli {
namespace {

// Applies `filter` to each volume of `input`, and writes `output`. `otherInputs` are files that it must not replace.
ExitStatus FilterAndWrite(const FilterOptions& options, std::vector<std::string> otherInputs, const Image& input,
                          Image output, const std::function<void(const ImageView&, const MutableImageView&)>& filter) {
  otherInputs.push_back(options.input);
  OutputFile file(options.output, std::move(otherInputs));
  for (std::int64_t volume = 0; volume < input.layout.Volumes(); ++volume) {
    filter(input.view(volume), output.mutableView(volume));
  }
  ClearProgress();
  std::string loss;
  file.Publish([&](const std::filesystem::path& path) {
    const Silence silence;
    WriteImage(output, path);
    loss = GeometryLoss(output, path);
  });
  Say(loss);
  return ExitStatus::Done;
}

// Blended labels are no longer a segmentation.
Layout WithoutSegments(const Layout& layout) {
  return {layout.components, layout.kind, layout.series};
}

Image Filtered(const Image& input, const FilterOptions& options) {
  return {input.geometry, options.outputType.value_or(PixelType::Float32), WithoutSegments(input.layout)};
}

Geometry OutputGrid(const Image& input, const ResampleOptions& options) {
  if (!options.reference) {
    const std::int64_t values = input.layout.Volumes() * input.layout.components;
    return options.spacing.empty() ? input.geometry : WithSpacing(input.geometry, options.spacing, values, "--spacing");
  }
  const Geometry grid = ReadWholeImage(*options.reference, "The reference image").geometry;
  if (grid.dimension != input.geometry.dimension) {
    throw InputError(Concat("The reference image '", *options.reference, "' is ", grid.dimension, "D but '", input.name,
                            "' is ", input.geometry.dimension, "D; give a reference of the same dimension."));
  }
  return grid;
}

}  // namespace

ExitStatus RunResample(const ResampleOptions& options) {
  std::optional<Image> input;
  Geometry grid;
  ResampleSettings settings;
  const Context context = StartWhileReading(options.backend, [&] {
    input = ReadWholeImage(options.input);
    grid = OutputGrid(*input, options);
    settings.transform = ReadTransforms(options.transforms, grid.dimension, options.backend);
  });
  settings.interpolation =
      options.interpolation.value_or(input->layout.segmentation ? Interpolation::Label : Interpolation::Linear);
  settings.fill = options.fill ? *options.fill : DefaultFill(input->view());
  const PixelType type = options.outputType.value_or(input->type());
  if (options.fill && !Holds(type, *options.fill)) {
    throw InputError(Concat("--fill ", *options.fill, " does not fit the pixel type ", type,
                            "; choose another value, or another --output-type."));
  }
  const bool keepsLabels =
      settings.interpolation == Interpolation::Label || settings.interpolation == Interpolation::Nearest;
  std::vector<std::string> others{options.reference.value_or("")};
  for (const TransformFile& transform : options.transforms) {
    others.push_back(transform.path);
  }
  return FilterAndWrite(
      options, others, *input,
      {grid, type, keepsLabels ? WithSegmentsOn(grid, input->layout) : WithoutSegments(input->layout)},
      [&](const ImageView& from, const MutableImageView& to) { Resample(from, to, settings, context); });
}

ExitStatus RunConvolve(const ConvolveOptions& options) {
  std::optional<Image> input;
  std::optional<Image> kernel;
  const Context context = StartWhileReading(options.backend, [&] {
    input = ReadWholeImage(options.input);
    kernel = ReadImage({options.kernel, "The kernel"});
  });
  return FilterAndWrite(options, {options.kernel}, *input, Filtered(*input, options),
                        [&](const ImageView& from, const MutableImageView& to) {
                          Convolve(from, kernel->view(), to, options.settings, context);
                        });
}

ExitStatus RunSmooth(const SmoothOptions& options) {
  std::optional<Image> input;
  const Context context = StartWhileReading(options.backend, [&] { input = ReadWholeImage(options.input); });
  return FilterAndWrite(
      options, {}, *input, Filtered(*input, options),
      [&](const ImageView& from, const MutableImageView& to) { SmoothGaussian(from, to, options.sigma, context); });
}

}  // namespace cudafilters::cli
