#include "cli/filter_commands.h"
#include "cli/overlap_command.h"
#include "cli/slicer/run.h"
#include "io/image_reader.h"

namespace cudafilters::cli::slicer {
namespace {

PixelType OutputType(const Parameters& parameters, const io::Image& input) {
  return parameters.Text("outputType") == "input" ? input.type() : parameters.Choice<PixelType>("outputType");
}

// The grid of `first`, grown until it covers `second` too. Cropping either would flatter their overlap.
Geometry CoveringGrid(const io::Image& first, const io::Image& second) {
  Geometry grid = first.geometry;
  if (grid.dimension != second.geometry.dimension) {
    throw InputError(Concat("'", first.name, "' is ", grid.dimension, "D but '", second.name, "' is ",
                            second.geometry.dimension, "D; give label maps of one dimension."));
  }
  const Affine toFirst = grid.PhysicalToIndex() * second.geometry.IndexToPhysical();
  const Vec3 size = ToVec3(second.geometry.size);
  const Vec3 middle = toFirst(0.5 * (size - Vec3{{1, 1, 1}}));
  double values = std::max(first.layout.components, second.layout.components);
  Vec3 low;
  for (int axis = 0; axis < grid.dimension; ++axis) {
    double reach = 0;
    for (int along = 0; along < grid.dimension; ++along) {
      reach += std::abs(toFirst.linear[axis][along]) * size[along] / 2;
    }
    low[axis] = std::min(std::floor(middle[axis] - reach), 0.0);
    const double count = std::max(std::ceil(middle[axis] + reach), static_cast<double>(grid.size[axis])) - low[axis];
    if (values *= count; values > kMostValues) {
      throw InputError(Concat("'", first.name, "' and '", second.name, "' together span more than ", kMostValues,
                              " voxels; register them first, or give the coarser one first."));
    }
    grid.size[axis] = static_cast<std::int64_t>(count);
  }
  grid.origin = first.geometry.IndexToPhysical()(low);
  grid.start = {};
  return grid;
}

}  // namespace

ExitStatus RunSmoothModule(const Parameters& parameters) {
  Run run(parameters);
  std::optional<io::Image> input;
  run.Start([&] { input = io::ReadWholeImage(parameters.Text("inputVolume")); });
  const io::Image output = Smoothed(*input, parameters.Number("sigma"), OutputType(parameters, *input), run.Until());
  return run.Finish({{"outputVolume", run.WriterOf(output)}});
}

ExitStatus RunConvolveModule(const Parameters& parameters) {
  ConvolutionSettings settings;
  settings.method = parameters.Choice<ConvolutionMethod>("method");
  settings.boundary = parameters.Choice<ConvolutionBoundary>("boundary");
  settings.normalize = parameters.On("normalize");
  Run run(parameters);
  std::optional<io::Image> input;
  std::optional<io::Image> kernel;
  run.Start([&] {
    input = io::ReadWholeImage(parameters.Text("inputVolume"));
    kernel = io::ReadImage({parameters.Text("kernelVolume"), "The kernel"});
  });
  const io::Image output = Convolved(*input, *kernel, settings, OutputType(parameters, *input), run.Until());
  return run.Finish({{"outputVolume", run.WriterOf(output)}});
}

ExitStatus RunOverlapModule(const Parameters& parameters) {
  Run run(parameters);
  std::vector<io::Image> maps;
  run.Start([&] {
    maps.push_back(ReadLabels(parameters.Text("firstLabels")));
    maps.push_back(ReadLabels(parameters.Text("secondLabels")));
  });
  // Slicer gives each segmentation a grid of its own.
  if (!IsSameGrid(maps.front().geometry, maps.back().geometry)) {
    const Geometry grid = CoveringGrid(maps.front(), maps.back());
    for (io::Image& map : maps) {
      const std::string name = map.name;
      map = Resampled(map, grid, {{}, Interpolation::Nearest}, map.type(), run.Until(&map == maps.data() ? 0.3 : 0.6));
      map.name = name;
    }
  }
  const io::Image& first = maps.front();
  const io::Image& second = maps.back();
  const LabelOverlap overlap = ComputeLabelOverlap(first.view(), second.view(), run.Until());
  const std::optional<OverlapMeasures> pooled = PooledOverlap(overlap, first, second);
  run.Return("dice", pooled ? pooled->dice : kNaN);
  run.Return("jaccard", pooled ? pooled->jaccard : kNaN);
  return run.Finish({{"outputTable", [&](const std::filesystem::path& path) {
                        WriteOverlapTable(overlap, first, second, parameters.On("background"), path);
                      }}});
}

}  // namespace cudafilters::cli::slicer
