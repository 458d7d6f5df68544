#include "Testing/Core/plain_metric.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace cudafilters {
namespace {

using Values = std::vector<double>;

double TentInterpolate(const TestImage& image, const Vec3& index) {
  double sum = 0;
  for (int corner = 0; corner < 1 << image.geometry.dimension; ++corner) {
    Index3 voxel{};
    double weight = 1;
    for (int axis = 0; axis < image.geometry.dimension; ++axis) {
      voxel[axis] = static_cast<std::int64_t>(std::floor(index[axis])) + (corner >> axis) % 2;
      weight *= 1 - std::abs(index[axis] - static_cast<double>(voxel[axis]));
    }
    sum += weight * image.voxels.at(Offset(voxel, DenseStrides(image.geometry.size)));
  }
  return sum;
}

double CubicBSpline(double x) {
  return (std::pow(std::max(2 - std::abs(x), 0.0), 3) - 4 * std::pow(std::max(1 - std::abs(x), 0.0), 3)) / 6;
}

Values InBins(Values values, const std::vector<float>& image, int bins) {
  const auto [low, high] = std::minmax_element(image.begin(), image.end());
  for (double& value : values) {
    value = 2 + (bins - 4) * (value - *low) / (static_cast<double>(*high) - *low);
  }
  return values;
}

double Entropy(const std::map<int, double>& probabilities) {
  double entropy = 0;
  for (const auto& [bin, p] : probabilities) {
    entropy -= p > 0 ? p * std::log(p) : 0;
  }
  return entropy;
}

double Mean(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Covariance(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size()) - Mean(a) * Mean(b);
}

}  // namespace

double PlainCost(const TestImage& fixed, const TestImage& moving, const Affine& transform, Metric metric, int bins) {
  const Affine toIndex = moving.geometry.PhysicalToIndex() * transform * fixed.geometry.IndexToPhysical();
  Values f(fixed.voxels.begin(), fixed.voxels.end());
  Values m(f.size());
  for (std::size_t i = 0; i < f.size(); ++i) {
    m[i] = TentInterpolate(moving, toIndex(ToVec3(IndexAt(static_cast<std::int64_t>(i), fixed.geometry.size))));
  }
  if (metric == Metric::MeanSquares) {
    return Covariance(f, f) - 2 * Covariance(f, m) + Covariance(m, m) + std::pow(Mean(f) - Mean(m), 2);
  }
  if (metric == Metric::Correlation) {
    return -std::pow(Covariance(f, m), 2) / (Covariance(f, f) * Covariance(m, m));
  }
  f = InBins(f, fixed.voxels, bins);
  m = InBins(m, moving.voxels, bins);
  std::map<int, double> rows;
  std::map<int, double> columns;
  std::map<int, double> cells;
  for (std::size_t i = 0; i < f.size(); ++i) {
    const int row = std::min(static_cast<int>(f[i]), bins - 3);
    for (int column = static_cast<int>(m[i]) - 2; column <= static_cast<int>(m[i]) + 2; ++column) {
      const double p = CubicBSpline(column - m[i]) / static_cast<double>(f.size());
      rows[row] += p;
      columns[column] += p;
      cells[row * 1000 + column] += p;
    }
  }
  const double separate = Entropy(rows) + Entropy(columns);
  return metric == Metric::MutualInformation ? Entropy(cells) - separate : -separate / Entropy(cells);
}

}  // namespace cudafilters
