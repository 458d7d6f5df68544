#pragma once

#include <algorithm>
#include <vector>

#include "Testing/Support/scenes.h"
#include "core/points/alignment.h"

namespace cudafilters {

using Points = std::vector<Vec3>;

inline Vec3 NormalNoise(Random& random, const Vec3& deviations) {
  Vec3 noise;
  for (int axis = 0; axis < 3; ++axis) {
    const double length = std::sqrt(-2 * std::log(random.Uniform(1e-12, 1)));
    noise[axis] = deviations[axis] * length * std::cos(random.Uniform(0, 2 * kPi));
  }
  return noise;
}

/// Random points on a lumpy closed surface, or curve, with no symmetry and a radius of about 50.
inline Points Pebble(Random& random, int count, int dimension = 3) {
  Points points(count);
  for (Vec3& point : points) {
    const Vec3 d = random.Direction(dimension);
    const double lumps = 0.22 * std::sin(3 * d[0] + 1) * std::cos(2 * d[1]) + 0.15 * std::sin(4 * d[1] + 3 * d[2] + 2) +
                         0.1 * std::cos(5 * d[2] - 2 * d[0] + d[1]);
    point = (1 + lumps) * Vec3{{60 * d[0], 48 * d[1], 40 * d[2]}};
  }
  return points;
}

template <class Map>
Points Mapped(Points points, const Map& map) {
  std::transform(points.begin(), points.end(), points.begin(), map);
  return points;
}

inline Points Shuffled(Random& random, Points points) {
  for (std::size_t i = points.size(); i > 1; --i) {
    std::swap(points[i - 1], points[static_cast<std::size_t>(random.Uniform(0, static_cast<double>(i))) % i]);
  }
  return points;
}

/// The `count` points of least `key`.
template <class Key>
Points Least(Points points, std::size_t count, const Key& key) {
  std::stable_sort(points.begin(), points.end(), [&](const Vec3& a, const Vec3& b) { return key(a) < key(b); });
  points.resize(count);
  return points;
}

/// Cuts a third of the points away with a plane, and scatters outliers through the whole's box until they are 30%.
inline Points CutAndCluttered(Random& random, const Points& whole, int dimension = 3) {
  Vec3 low = whole[0];
  Vec3 high = low;
  for (const Vec3& point : whole) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  const Vec3 normal = random.Direction(dimension);
  Points points = Least(whole, 2 * whole.size() / 3, [&](const Vec3& point) { return Dot(point, normal); });
  for (std::size_t outliers = 3 * points.size() / 7; outliers > 0; --outliers) {
    const Vec3 t{{random.Uniform(0, 1), random.Uniform(0, 1), random.Uniform(0, 1)}};
    points.push_back(low + Diagonal(t) * (high - low));
  }
  return Shuffled(random, points);
}

inline Vec3 MeanOf(const Points& points) {
  Vec3 sum;
  for (const Vec3& point : points) {
    sum = sum + point;
  }
  return (1 / static_cast<double>(points.size())) * sum;
}

inline double MeanDistance(const Points& a, const Points& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += Norm(a[i] - b[i]);
  }
  return sum / static_cast<double>(a.size());
}

inline double MeanDistance(const Points& points, const Affine& a, const Affine& b) {
  return MeanDistance(Mapped(points, a), Mapped(points, b));
}

}  // namespace cudafilters
