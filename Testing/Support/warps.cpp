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
