#include "core/convolution/pyramid.h"

#include <numeric>

#include "core/base/launch.h"

namespace cudafilters {
namespace {

struct AxisWeights {
  int taps = 0;
  std::vector<std::int64_t> firstTaps;
  std::vector<float> weights;
};

// One side of a Gaussian, centre first. Sampling a narrow one loses variance, so that gets three taps that have it all.
std::vector<double> HalfGaussian(double variance) {
  if (variance <= 0.5) {
    return variance > 0 ? std::vector{1 - variance, variance / 2} : std::vector{1.0};
  }
  std::vector<double> taps(static_cast<std::size_t>(3 * std::sqrt(variance)) + 2);
  for (std::size_t distance = 0; distance < taps.size(); ++distance) {
    taps[distance] = std::exp(-static_cast<double>(distance * distance) / (2 * variance));
  }
  return taps;
}

// Sampling a narrow Gaussian between voxels would pull it towards the nearer one, and shift the image. So each output
// position blends, linearly, the Gaussians centred on the two voxels beside it.
AxisWeights WeightsFor(std::int64_t inputSize, std::int64_t outputSize) {
  constexpr double kVarianceOfBlend = 1.0 / 6;
  const double ratio = static_cast<double>(inputSize) / static_cast<double>(outputSize);
  const std::vector<double> gaussian = HalfGaussian((ratio * ratio - 1) / 4 - kVarianceOfBlend);
  const auto radius = static_cast<std::int64_t>(gaussian.size()) - 1;
  const auto at = [&](std::int64_t offset) { return std::abs(offset) <= radius ? gaussian[std::abs(offset)] : 0; };

  AxisWeights axis;
  axis.taps = static_cast<int>(std::min(2 * radius + 2, inputSize));
  std::vector<double> row(axis.taps);
  for (std::int64_t position = 0; position < outputSize; ++position) {
    const double centre = (static_cast<double>(position) + 0.5) * ratio - 0.5;
    const auto lower = static_cast<std::int64_t>(centre);
    const double fraction = centre - static_cast<double>(lower);
    const std::int64_t first = std::clamp<std::int64_t>(lower - radius, 0, inputSize - axis.taps);
    for (int tap = 0; tap < axis.taps; ++tap) {
      row[tap] = (1 - fraction) * at(first + tap - lower) + fraction * at(first + tap - lower - 1);
    }
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    axis.firstTaps.push_back(first);
    for (const double weight : row) {
      axis.weights.push_back(static_cast<float>(weight / total));
    }
  }
  return axis;
}

Volume CoarsenAxis(const Executor& executor, const Volume& input, int axis, std::int64_t length) {
  Index3 size = input.geometry.size;
  const AxisWeights table = WeightsFor(size[axis], length);
  const Buffer<std::int64_t> firstTaps(executor, table.firstTaps);
  const Buffer<float> weights(executor, table.weights);
  Index3 strides = DenseStrides(size);
  const std::int64_t tapStride = std::exchange(strides[axis], 0);
  size[axis] = length;
  Volume output(executor, input.geometry.Resized(size));
  ForEachVoxel(executor, size,
               CoarsenVoxel{input.voxels.data(), strides, tapStride, axis, table.taps, firstTaps.data(), weights.data(),
                            output.voxels.data(), DenseStrides(size)});
  return output;
}

}  // namespace

double FinestSpacing(const Geometry& geometry) {
  double finest = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    finest = geometry.size[axis] > 1 ? std::min(finest, geometry.spacing[axis]) : finest;
  }
  return finest;
}

Vec3 SidesOf(const Geometry& geometry) {
  Vec3 sides;
  for (int axis = 0; axis < 3; ++axis) {
    sides[axis] = geometry.size[axis] > 1 ? static_cast<double>(geometry.size[axis]) * geometry.spacing[axis] : 0;
  }
  return sides;
}

double LongestSide(const Geometry& geometry) {
  const Vec3 sides = SidesOf(geometry);
  return std::max({sides[0], sides[1], sides[2]});
}

double CellSizeFor(const Vec3& sides, double count) {
  std::array<double, 3> sorted = sides.entries;
  std::sort(sorted.rbegin(), sorted.rend());
  return std::max({sorted[0] / count, std::sqrt(sorted[0] * sorted[1] / count),
                   std::cbrt(sorted[0] * sorted[1] * sorted[2] / count)});
}

Vec3 AxisScales(const Geometry& grid) {
  // Halfway between equal in voxels and equal in millimetres, which would leave thick slices almost unconnected.
  Vec3 scales;
  for (int axis = 0; axis < 3; ++axis) {
    scales[axis] = grid.size[axis] > 1 ? std::sqrt(FinestSpacing(grid) / grid.spacing[axis]) : 0;
  }
  return scales;
}

Vec3 AxisRatios(const Geometry& grid) {
  return Diagonal(AxisScales(grid)) * AxisScales(grid);
}

Geometry LevelGeometry(const Geometry& geometry, double cell) {
  Index3 size = geometry.size;
  for (int axis = 0; axis < 3; ++axis) {
    const double wanted = std::round(static_cast<double>(size[axis]) * std::min(geometry.spacing[axis] / cell, 1.0));
    size[axis] = std::max(static_cast<std::int64_t>(wanted), std::min<std::int64_t>(size[axis], 4));
  }
  return geometry.Resized(size);
}

Volume Coarsen(const Executor& executor, const Volume& volume, double cell) {
  const Index3 size = LevelGeometry(volume.geometry, cell).size;
  // The pass along x always runs, so that the result is a volume of its own.
  Volume result = CoarsenAxis(executor, volume, 0, size[0]);
  for (int axis = 1; axis < 3; ++axis) {
    if (size[axis] != result.geometry.size[axis]) {
      result = CoarsenAxis(executor, result, axis, size[axis]);
    }
  }
  return result;
}

std::vector<Volume> GaussianPyramid(const Executor& executor, Volume volume, const std::vector<double>& cells) {
  std::vector<Volume> levels(cells.size());
  const bool keepsGrid = LevelGeometry(volume.geometry, cells.back()).size == volume.geometry.size;
  levels.back() = keepsGrid ? std::move(volume) : Coarsen(executor, volume, cells.back());
  for (std::size_t level = cells.size() - 1; level > 0; --level) {
    levels[level - 1] = Coarsen(executor, levels[level], cells[level - 1]);
  }
  return levels;
}

}  // namespace cudafilters
