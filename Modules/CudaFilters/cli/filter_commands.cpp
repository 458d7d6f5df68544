#include "cli/filter_commands.h"

#include "cli/commands.h"
#include "cli/segments.h"
#include "cli/terminal.h"
#include "core/convolution/gaussian.h"
#include "core/image/fill.h"
#include "core/motion/each_volume.h"
#include "io/image_writer.h"
#include "io/output_folder.h"
#include "io/transform_file.h"

namespace cudafilters::cli {
namespace {

// Fills each volume of `output` by `filter(from, to, context)`.
template <class Filter>
io::Image ByVolume(const io::Image& input, io::Image output, const Context& context, const Filter& filter) {
  const std::int64_t volumes = input.layout.Volumes();
  const int components = input.layout.components;
  ForEachVolume({input.view(), volumes, input.geometry.Voxels() * components},
                {output.mutableView(), volumes, output.geometry.Voxels() * components}, context, filter);
  return output;
}

// `otherInputs` are files that the output must not replace.
ExitStatus FilterAndWrite(const FilterOptions& options, std::vector<std::string> otherInputs,
                          const std::function<io::Image()>& filter) {
  otherInputs.push_back(options.input);
  io::OutputFile file(options.output, std::move(otherInputs));
  const io::Image output = filter();
  ClearProgress();
  std::string loss;
  file.Publish([&](const std::filesystem::path& path) {
    const Silence silence;
    io::WriteImage(output, path);
    loss = io::GeometryLoss(output, path);
  });
  Say(loss);
  return ExitStatus::Done;
}

// Blended labels are no longer a segmentation.
io::Layout WithoutSegments(const io::Layout& layout) {
  return {layout.components, layout.kind, layout.series};
}

Geometry OutputGrid(const io::Image& input, const ResampleOptions& options) {
  if (!options.reference) {
    const std::int64_t values = input.layout.Volumes() * input.layout.components;
    return options.spacing.empty() ? input.geometry : WithSpacing(input.geometry, options.spacing, values, "--spacing");
  }
  const Geometry grid = io::ReadWholeImage(*options.reference, "The reference image").geometry;
  if (grid.dimension != input.geometry.dimension) {
    throw InputError(Concat("The reference image '", *options.reference, "' is ", grid.dimension, "D but '", input.name,
                            "' is ", input.geometry.dimension, "D; give a reference of the same dimension."));
  }
  return grid;
}

}  // namespace

io::Image Resampled(const io::Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                    const Context& context) {
  const bool keepsLabels =
      settings.interpolation == Interpolation::Label || settings.interpolation == Interpolation::Nearest;
  return ByVolume(input, {grid, type, keepsLabels ? WithSegmentsOn(grid, input.layout) : WithoutSegments(input.layout)},
                  context,
                  [&](const auto& from, const auto& to, const Context& part) { Resample(from, to, settings, part); });
}

io::Image Convolved(const io::Image& input, const io::Image& kernel, const ConvolutionSettings& settings,
                    PixelType type, const Context& context) {
  return ByVolume(input, {input.geometry, type, WithoutSegments(input.layout)}, context,
                  [&](const auto& from, const auto& to, const Context& part) {
                    Convolve(from, kernel.view(), to, settings, part);
                  });
}

io::Image Smoothed(const io::Image& input, double sigma, PixelType type, const Context& context) {
  return ByVolume(
      input, {input.geometry, type, WithoutSegments(input.layout)}, context,
      [&](const auto& from, const auto& to, const Context& part) { SmoothGaussian(from, to, sigma, part); });
}

ExitStatus RunResample(const ResampleOptions& options) {
  std::optional<io::Image> input;
  Geometry grid;
  ResampleSettings settings;
  const Context context = StartWhileReading(options.backend, [&] {
    input = io::ReadWholeImage(options.input);
    grid = OutputGrid(*input, options);
    settings.transform = io::ReadTransforms(options.transforms, grid.dimension, options.backend);
  });
  settings.interpolation =
      options.interpolation.value_or(input->layout.segmentation ? Interpolation::Label : Interpolation::Linear);
  settings.fill = options.fill ? *options.fill : DefaultFill(input->view());
  const PixelType type = options.outputType.value_or(input->type());
  if (options.fill && !Holds(type, *options.fill)) {
    throw InputError(Concat("--fill ", *options.fill, " does not fit the pixel type ", type,
                            "; choose another value, or another --output-type."));
  }
  std::vector<std::string> others{options.reference.value_or("")};
  for (const io::TransformFile& transform : options.transforms) {
    others.push_back(transform.path);
  }
  return FilterAndWrite(options, others, [&] { return Resampled(*input, grid, settings, type, context); });
}

ExitStatus RunConvolve(const ConvolveOptions& options) {
  std::optional<io::Image> input;
  std::optional<io::Image> kernel;
  const Context context = StartWhileReading(options.backend, [&] {
    input = io::ReadWholeImage(options.input);
    kernel = io::ReadImage({options.kernel, "The kernel"});
  });
  const PixelType type = options.outputType.value_or(PixelType::Float32);
  return FilterAndWrite(options, {options.kernel},
                        [&] { return Convolved(*input, *kernel, options.settings, type, context); });
}

ExitStatus RunSmooth(const SmoothOptions& options) {
  std::optional<io::Image> input;
  const Context context = StartWhileReading(options.backend, [&] { input = io::ReadWholeImage(options.input); });
  const PixelType type = options.outputType.value_or(PixelType::Float32);
  return FilterAndWrite(options, {}, [&] { return Smoothed(*input, options.sigma, type, context); });
}

}  // namespace cudafilters::cli
