#include "core/motion/series_pyramid.h"

#include <numeric>

#include "core/base/launch.h"
#include "core/convolution/pyramid.h"
#include "core/image/intensity_map.h"
#include "core/motion/resident_series.h"
#include "core/motion/voxel_kernels.h"

namespace cudafilters::motion {
namespace {

constexpr double kBlurInCells = 0.9;
constexpr std::int64_t kLeastCellsAlongLongest = 16;
constexpr std::int64_t kLeastSizeToHalve = 16;

// Of sorted values.
Window WindowOf(const std::vector<double>& values) {
  if (values.empty() || values.front() == values.back()) {
    return {values.empty() ? 0 : values.front(), 1, 1e9F};  // The draws may have missed a small object.
  }
  const IntensityRange range = RobustRange(values, {values.front(), values.back()});
  return {range.low, 1 / range.Width(), 1};
}

Volume Stack(const Executor& executor, const SeriesView& series, const std::uint8_t* mask) {
  const Index3& size = series.first.geometry.size;
  const ResidentSeries resident(executor, series, "The series");
  const Buffer<Pixels> volumes(executor, resident.volumes);

  const std::vector<std::vector<double>> drawn = DrawFromEach(executor, volumes, size);
  std::vector<Window> windows(series.volumes);
  std::transform(drawn.begin(), drawn.end(), windows.begin(), WindowOf);

  const Buffer<Window> residentWindows(executor, windows);
  Geometry stacked;
  stacked.size = {size[0], size[1], size[2] * series.volumes};
  Volume stack(executor, stacked);
  ForEachVoxel(executor, stacked.size,
               StackVoxel{volumes.data(), mask, residentWindows.data(), size, stack.voxels.data()});
  return stack;
}

Volume SmoothAxis(const Executor& executor, const Volume& input, std::int64_t volumes,
                  const SeriesPyramid::Level& level, int axis) {
  Index3 from = input.geometry.size;
  from[2] /= volumes;
  const std::int64_t length = level.grid.size[axis];
  const double sigma = std::max(level.sigma[axis], 1e-3);
  const std::int64_t radius = std::lround(2.5 * sigma);
  const auto taps = static_cast<int>(std::min(2 * radius + 1, from[axis]));
  std::vector<std::int64_t> firstTaps;
  std::vector<float> weights;
  std::vector<double> row(taps);
  for (std::int64_t position = 0; position < length; ++position) {
    const std::int64_t centre = position * level.step[axis];
    firstTaps.push_back(std::clamp<std::int64_t>(centre - radius, 0, from[axis] - taps));
    for (int tap = 0; tap < taps; ++tap) {
      row[tap] = std::exp(-0.5 * std::pow(static_cast<double>(firstTaps.back() + tap - centre) / sigma, 2));
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (const double weight : row) {
      weights.push_back(static_cast<float>(weight / total));
    }
  }
  const Buffer<std::int64_t> residentFirstTaps(executor, firstTaps);
  const Buffer<float> residentWeights(executor, weights);

  Geometry stacked = input.geometry;
  stacked.size[axis] = axis == 2 ? length * volumes : length;
  Volume output(executor, stacked);
  // Along z a slice is taken as one row, which frees the third axis to count volumes.
  const int passAxis = std::min(axis, 1);
  Index3 size = axis == 2 ? Index3{from[0] * from[1], from[2], volumes} : input.geometry.size;
  Index3 strides = DenseStrides(size);
  const std::int64_t tapStride = std::exchange(strides[passAxis], 0);
  size[passAxis] = length;
  ForEachVoxel(executor, size,
               CoarsenVoxel{input.voxels.data(), strides, tapStride, passAxis, taps, residentFirstTaps.data(),
                            residentWeights.data(), output.voxels.data(), DenseStrides(size)});
  return output;
}

}  // namespace

std::vector<std::vector<double>> DrawFromEach(const Executor& executor, const Buffer<Pixels>& volumes,
                                              const Index3& size) {
  const auto count = static_cast<std::int64_t>(volumes.size());
  Buffer<double> drawn(executor, count * DrawVoxels::kPerVolume);
  ForEach(executor, count * DrawVoxels::kPerVolume, DrawVoxels{volumes.data(), size, drawn.data()});
  const std::vector<double> all = drawn.ToVector();
  std::vector<std::vector<double>> each(count);
  ParallelFor(executor.host(), count, [&](std::int64_t volume) {
    const auto begin = all.begin() + volume * DrawVoxels::kPerVolume;
    std::copy_if(begin, begin + DrawVoxels::kPerVolume, std::back_inserter(each[volume]),
                 [](double value) { return std::isfinite(value); });
    std::sort(each[volume].begin(), each[volume].end());
  });
  return each;
}

SeriesPyramid::SeriesPyramid(const Geometry& grid, const std::uint8_t* mask) : mask_(mask) {
  Geometry finer = grid;
  Vec3 blur;
  for (double cell = FinestSpacing(grid); levels_.empty() || LongestSide(grid) > 0.99 * kLeastCellsAlongLongest * cell;
       cell *= 2) {
    Level level{finer, cell, {}, {1, 1, 1}};
    for (int axis = 0; axis < 3; ++axis) {
      // A short axis is blurred less, or little of it would be far enough from its ends to be used.
      const double length = static_cast<double>(grid.size[axis]) * grid.spacing[axis];
      const double wanted = std::min(kBlurInCells * cell, length / (levels_.empty() ? 32 : 10));
      level.sigma[axis] = std::sqrt(std::max(wanted * wanted - blur[axis] * blur[axis], 0.0)) / finer.spacing[axis];
      blur[axis] = wanted;
      if (finer.size[axis] >= kLeastSizeToHalve && 2 * finer.spacing[axis] < 1.3 * cell) {
        level.step[axis] = 2;
        level.grid.size[axis] = DivideUp(finer.size[axis], 2);
        level.grid.spacing[axis] *= 2;
      }
    }
    level.grid.start = {};
    level.grid.origin = finer.IndexToPhysical().offset;
    finer = level.grid;
    levels_.push_back(level);
  }
}

std::vector<Volume> SeriesPyramid::Build(const Executor& executor, const SeriesView& series) const {
  return Smooth(executor, Stack(executor, series, mask_), series.volumes);
}

std::vector<Volume> SeriesPyramid::Coverage(const Executor& executor, const ImageView& image) const {
  const ResidentImage resident(executor, image, "The series");
  const Index3& size = image.geometry.size;
  Volume marks(executor, image.geometry);
  ForEachVoxel(executor, size, MarkUsable{resident.pixels(), mask_, DenseStrides(size), marks.voxels.data()});
  return Smooth(executor, std::move(marks), 1);
}

std::vector<Volume> SeriesPyramid::Smooth(const Executor& executor, Volume stack, std::int64_t volumes) const {
  std::vector<Volume> stacks;
  for (const Level& level : levels_) {
    stack = SmoothAxis(executor, stacks.empty() ? stack : stacks.back(), volumes, level, 0);
    stack = SmoothAxis(executor, stack, volumes, level, 1);
    stacks.push_back(SmoothAxis(executor, stack, volumes, level, 2));
  }
  return stacks;
}

}  // namespace cudafilters::motion
