#include "Testing/Support/warps.h"

#include <algorithm>
#include <numeric>

#include "core/base/context.h"
#include "core/base/launch.h"

namespace cudafilters {

Waves::Waves(Random& random, double wavelength, double size, int dimension) {
  constexpr int kWaves = 12;
  for (int wave = 0; wave < kWaves; ++wave) {
    const Vec3 direction = random.Direction(dimension);
    waves_.push_back({(2 * kPi / random.Uniform(wavelength, 2 * wavelength)) * direction, random.Uniform(0, 2 * kPi),
                      (size * std::sqrt(2.0 / kWaves)) * random.Direction(dimension)});
  }
}

Vec3 Waves::operator()(const Vec3& point) const {
  Vec3 moved = point;
  for (const Wave& wave : waves_) {
    moved = moved + std::sin(Dot(wave.frequency, point) + wave.phase) * wave.amplitude;
  }
  return moved;
}

std::vector<Vec3> Waves::Origins(std::vector<Vec3> points) const {
  for (Vec3& origin : points) {
    const Vec3 target = origin;
    Vec3 error = (*this)(origin)-target;
    for (int step = 0; step < 100 && Norm(error) > 1e-6; ++step) {
      origin = origin - 0.7 * error;
      error = (*this)(origin)-target;
    }
  }
  return points;
}

double Waves::Expansion(const Vec3& point) const {
  Mat3 jacobian;
  for (const Wave& wave : waves_) {
    for (int row = 0; row < 3; ++row) {
      jacobian[row] =
          jacobian[row] + (wave.amplitude[row] * std::cos(Dot(wave.frequency, point) + wave.phase)) * wave.frequency;
    }
  }
  return Determinant(jacobian);
}

TransformChain Waves::Sampled(const Geometry& grid) const {
  const auto vectors = std::make_shared<std::vector<double>>(grid.dimension * grid.Voxels());
  const Index3 strides = DenseStrides(grid.size, grid.dimension);
  const Affine toPhysical = grid.IndexToPhysical();
  ForEachVoxel(Host{ResolveThreads(0)}, grid.size, [&](const Index3& voxel) {
    const Vec3 point = toPhysical(ToVec3(voxel));
    std::copy_n(((*this)(point)-point).entries.begin(), grid.dimension, vectors->begin() + Offset(voxel, strides));
  });
  return TransformChain::Displacement({{vectors->data(), PixelType::Float64, strides, grid.dimension}, grid}, vectors);
}

TestImage Rescan(const ImageView& image, const Waves& waves, double bias, double noise, Random& random) {
  const Geometry& grid = image.geometry;
  TestImage scan{grid, std::vector<float>(grid.Voxels())};
  Context host;
  host.backend = Backend::Host;
  Resample(image, MutableViewOf(scan.voxels.data(), grid), {waves.Sampled(grid)}, host);
  const auto meanAbove = [&](double threshold) {
    double sum = 0;
    double count = 0;
    for (const float value : scan.voxels) {
      sum += value > threshold ? value : 0;
      count += value > threshold ? 1 : 0;
    }
    return sum / count;
  };
  const double deviation = noise * meanAbove(meanAbove(-1));
  const Vec3 frequency =
      (2 * kPi / Norm(Diagonal(grid.spacing) * ToVec3(grid.size))) * random.Direction(grid.dimension);
  return Generate(grid, [&](const Index3& voxel, const Vec3& point) {
    const double draw = random.Uniform(-1, 1) + random.Uniform(-1, 1) + random.Uniform(-1, 1);
    return scan.voxels[Offset(voxel, DenseStrides(grid.size))] *
               (1 + bias * std::sin(Dot(frequency, point - grid.Centre()))) +
           deviation * draw;
  });
}

double MeanDice(const ImageView& fixed, const ImageView& moving, const TransformChain& chain, const Context& context) {
  const Geometry& grid = fixed.geometry;
  std::vector<std::uint8_t> own(grid.Voxels());
  std::vector<std::uint8_t> carried(grid.Voxels());
  Resample(fixed, MutableViewOf(own.data(), grid), {{}, Interpolation::Nearest}, context);
  Resample(moving, MutableViewOf(carried.data(), grid), {chain, Interpolation::Nearest}, context);
  std::vector<std::uint8_t> all(moving.geometry.Voxels());
  Resample(moving, MutableViewOf(all.data(), moving.geometry), {{}, Interpolation::Nearest}, context);
  std::array<bool, 256> inMoving{};
  for (const std::uint8_t label : all) {
    inMoving[label] = true;
  }
  std::array<std::array<double, 3>, 256> counts{};  // In the first, in the second, and in both.
  for (std::size_t voxel = 0; voxel < own.size(); ++voxel) {
    ++counts[own[voxel]][0];
    ++counts[carried[voxel]][1];
    counts[own[voxel]][2] += own[voxel] == carried[voxel] ? 1 : 0;
  }
  double sum = 0;
  int labels = 0;
  for (std::size_t label = 1; label < counts.size(); ++label) {
    if (inMoving[label] && counts[label][0] > 0) {
      sum += 2 * counts[label][2] / (counts[label][0] + counts[label][1]);
      ++labels;
    }
  }
  return sum / labels;
}

std::vector<Vec3> BrightPoints(const ImageView& image, std::int64_t step) {
  const Geometry& grid = image.geometry;
  std::vector<double> values;
  for (std::int64_t offset = 0; offset < grid.Voxels(); offset += step) {
    values.push_back(image.pixels.Load(IndexAt(offset, grid.size)));
  }
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  const Affine toPhysical = grid.IndexToPhysical();
  std::vector<Vec3> points;
  for (std::int64_t offset = 0; offset < grid.Voxels(); offset += step) {
    if (values[offset / step] > mean) {
      points.push_back(toPhysical(ToVec3(IndexAt(offset, grid.size))));
    }
  }
  return points;
}

Distances::Distances(const std::vector<Vec3>& a, const std::vector<Vec3>& b) {
  std::vector<double> distances(a.size());
  std::transform(a.begin(), a.end(), b.begin(), distances.begin(),
                 [](const Vec3& p, const Vec3& q) { return Norm(p - q); });
  mean = std::accumulate(distances.begin(), distances.end(), 0.0) / static_cast<double>(distances.size());
  std::sort(distances.begin(), distances.end());
  percentile95 = distances.at(distances.size() * 95 / 100);
  largest = distances.back();
}

}  // namespace cudafilters
