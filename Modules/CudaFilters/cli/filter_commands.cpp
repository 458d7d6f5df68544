#include "cli/filter_commands.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/output_image.h"
#include "cli/terminal.h"
#include "core/convolution/gaussian.h"
#include "core/formats/fields.h"
#include "core/formats/pose_list.h"
#include "core/image/fill.h"
#include "core/motion/by_volume.h"
#include "core/motion/each_volume.h"
#include "io/transform_file.h"

namespace cudafilters::cli {
namespace {

SeriesView AllVolumes(const io::Image& image) {
  return {image.view(), image.layout.Volumes(), image.geometry.Voxels() * image.layout.components};
}

// Fills each volume of `output` by `filter(from, to, context)`.
template <class Filter>
io::Image ByVolume(const io::Image& input, io::Image output, const Context& context, const Filter& filter) {
  const MutableSeriesView outputs{output.mutableView(), input.layout.Volumes(),
                                  output.geometry.Voxels() * input.layout.components};
  ForEachVolume(AllVolumes(input), outputs, context, filter);
  return output;
}

// The input joins the space of a reference.
Geometry OutputGrid(io::Image& input, const ResampleOptions& options) {
  if (!options.reference) {
    const std::int64_t values = input.layout.Volumes() * input.layout.components;
    return options.spacing.empty() ? input.geometry : WithSpacing(input.geometry, options.spacing, values, "--spacing");
  }
  const formats::ImageSpace reference = io::ReadSpace(*options.reference, "The reference image");
  const Geometry& grid = reference.geometry;
  input.layout = formats::InSpaceOf(reference.layout, input.layout);
  if (grid.dimension != input.geometry.dimension) {
    throw InputError(Concat("The reference image '", *options.reference, "' is ", grid.dimension, "D but '", input.name,
                            "' is ", input.geometry.dimension, "D; give a reference of the same dimension."));
  }
  return grid;
}

// One chain, or one for each volume.
std::vector<TransformChain> ReadChains(const ResampleOptions& options, const io::Image& input) {
  const int dimension = input.geometry.dimension;
  SeriesTransform transform(VolumesOf(input.view(), input.layout).volumes);
  for (const io::TransformFile& file : options.transforms) {
    const std::string subject = "The transform '" + file.path + "'";
    if (const std::vector<Affine> poses = formats::ReadPoseList(file.path, dimension, subject); !poses.empty()) {
      transform.Append(poses, file.inverted, subject);
    } else {
      transform.Append(io::ReadTransforms({file}, dimension, options.backend));
    }
  }
  return transform.chains();
}

formats::Layout ResampledLayout(const io::Image& input, const Geometry& grid, const ResampleSettings& settings) {
  const bool keepsLabels =
      settings.interpolation == Interpolation::Label || settings.interpolation == Interpolation::Nearest;
  const formats::Layout moved = formats::Moved(input.layout, input.geometry, grid, settings.transform);
  return keepsLabels ? moved : formats::Blended(moved);
}

io::Image ResampledByVolume(const io::Image& input, const Geometry& grid, const ResampleSettings& settings,
                            const std::vector<TransformChain>& chains, PixelType type, const Context& context) {
  io::Image output(grid, type, formats::TurnedByVolume(ResampledLayout(input, grid, settings), input.layout, chains));
  ResampleByVolume(VolumesOf(input.view(), input.layout), VolumesOf(output.mutableView(), output.layout), chains,
                   settings, context);
  return output;
}

}  // namespace

InterpolationChoice DefaultInterpolation(const io::Image& input) {
  std::vector<ImageView> volumes(input.layout.Volumes());
  std::generate(volumes.begin(), volumes.end(), [&, volume = 0]() mutable { return input.view(volume++); });
  return cudafilters::DefaultInterpolation(volumes, input.layout.segmentation);
}

io::Image Resampled(const io::Image& input, const Geometry& grid, const ResampleSettings& settings, PixelType type,
                    const Context& context) {
  return ByVolume(input, {grid, type, ResampledLayout(input, grid, settings)}, context,
                  [&](const auto& from, const auto& to, const Context& part) { Resample(from, to, settings, part); });
}

io::Image Convolved(const io::Image& input, const io::Image& kernel, const ConvolutionSettings& settings,
                    PixelType type, const Context& context) {
  return ByVolume(input, {input.geometry, type, formats::Blended(input.layout)}, context,
                  [&](const auto& from, const auto& to, const Context& part) {
                    Convolve(from, kernel.view(), to, settings, part);
                  });
}

io::Image Smoothed(const io::Image& input, double sigma, PixelType type, const Context& context) {
  return ByVolume(
      input, {input.geometry, type, formats::Blended(input.layout)}, context,
      [&](const auto& from, const auto& to, const Context& part) { SmoothGaussian(from, to, sigma, part); });
}

ExitStatus RunResample(const ResampleOptions& options) {
  std::optional<io::Image> input;
  Geometry grid;
  std::vector<TransformChain> chains;
  const Context context = StartWhileReading(options.backend, [&] {
    input = io::ReadWholeImage(options.input);
    grid = OutputGrid(*input, options);
    chains = ReadChains(options, *input);
  });
  ResampleSettings settings{chains.front()};
  const InterpolationChoice choice =
      options.interpolation ? InterpolationChoice{*options.interpolation, false} : DefaultInterpolation(*input);
  settings.interpolation = choice.interpolation;
  settings.fill = options.fill ? *options.fill : DefaultFill(input->view());
  const PixelType type = options.outputType.value_or(input->type());
  if (options.fill && !Holds(type, *options.fill)) {
    throw InputError(Concat("--fill ", *options.fill, " does not fit the pixel type ", type,
                            "; choose another value, or another --output-type."));
  }
  const std::vector<std::string> inputs =
      io::WithPathsOf(options.transforms, {options.input, options.reference.value_or("")});
  WriteOutputImage(options.output, inputs, [&] {
    return chains.size() > 1 ? ResampledByVolume(*input, grid, settings, chains, type, context)
                             : Resampled(*input, grid, settings, type, context);
  });
  if (const std::string sentence = choice.Sentence(Describe("The image", input->view()), "--interpolation");
      choice.guessed) {
    Say(sentence);
  } else if (!options.interpolation) {
    std::cout << sentence << '\n';
  }
  return ExitStatus::Done;
}

ExitStatus RunConvolve(const ConvolveOptions& options) {
  std::optional<io::Image> input;
  std::optional<io::Image> kernel;
  const Context context = StartWhileReading(options.backend, [&] {
    input = io::ReadWholeImage(options.input);
    kernel = io::ReadImage({options.kernel, "The kernel"});
  });
  const PixelType type = options.outputType.value_or(PixelType::Float32);
  WriteOutputImage(options.output, {options.input, options.kernel},
                   [&] { return Convolved(*input, *kernel, options.settings, type, context); });
  return ExitStatus::Done;
}

ExitStatus RunSmooth(const SmoothOptions& options) {
  std::optional<io::Image> input;
  const Context context = StartWhileReading(options.backend, [&] { input = io::ReadWholeImage(options.input); });
  const PixelType type = options.outputType.value_or(PixelType::Float32);
  WriteOutputImage(options.output, {options.input}, [&] { return Smoothed(*input, options.sigma, type, context); });
  return ExitStatus::Done;
}

}  // namespace cudafilters::cli
