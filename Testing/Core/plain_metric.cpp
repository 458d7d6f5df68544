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

// The mean of r² over windows, from intensities that span 0 to 1.
double MeanLocalSquare(const Values& f, const Values& m, const Geometry& grid, bool narrow) {
  const double finest = *std::min_element(grid.spacing.entries.begin(), grid.spacing.entries.begin() + grid.dimension);
  const auto weight = [&](int axis, std::int64_t offset) {
    const double ratio = finest / grid.spacing[axis];
    const auto distance = static_cast<double>(std::abs(offset));
    if (narrow) {
      return distance == 0 ? 1 - ratio / 2 : distance == 1 ? ratio / 4 : 0;
    }
    return std::clamp(3.5 * std::sqrt(ratio) + 0.5 - distance, 0.0, 1.0);
  };
  const double floor = std::pow(narrow ? 0.002 : 0.02, 2);
  const std::int64_t radius = narrow ? 1 : 3;
  double total = 0;
  for (std::int64_t centre = 0; centre < grid.Voxels(); ++centre) {
    const Index3 at = IndexAt(centre, grid.size);
    const auto low = [&](int axis) { return std::max<std::int64_t>(at[axis] - radius, 0); };
    const auto high = [&](int axis) { return std::min(at[axis] + radius, grid.size[axis] - 1); };
    std::array<double, 6> sums{};
    for (std::int64_t z = low(2); z <= high(2); ++z) {
      for (std::int64_t y = low(1); y <= high(1); ++y) {
        const double row = (grid.dimension == 2 ? 1 : weight(2, z - at[2])) * weight(1, y - at[1]);
        for (std::int64_t x = low(0); x <= high(0); ++x) {
          const std::int64_t i = Offset({x, y, z}, DenseStrides(grid.size));
          const double w = row * weight(0, x - at[0]);
          const std::array<double, 6> terms{1, f[i], m[i], f[i] * f[i], m[i] * m[i], f[i] * m[i]};
          std::transform(sums.begin(), sums.end(), terms.begin(), sums.begin(),
                         [w](double s, double t) { return s + w * t; });
        }
      }
    }
    const auto covariance = [&](int both, int a, int b) {
      return (sums[both] - sums[a] * sums[b] / sums[0]) / sums[0];
    };
    total += std::pow(covariance(5, 1, 2), 2) / ((covariance(3, 1, 1) + floor) * (covariance(4, 2, 2) + floor));
  }
  return total / static_cast<double>(grid.Voxels());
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
  if (metric == Metric::LocalCorrelation || metric == Metric::GradientFields) {
    // Five bins, with their padding, span one unit.
    return -MeanLocalSquare(InBins(f, fixed.voxels, 5), InBins(m, moving.voxels, 5), fixed.geometry,
                            metric == Metric::GradientFields);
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
