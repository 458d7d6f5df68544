#pragma once

#include <array>
#include <cmath>

#include "core/base/portability.h"

namespace cudafilters {

constexpr double kPi = 3.14159265358979323846;

struct Vec3 {
  std::array<double, 3> entries{};

  CUDAFILTERS_HD double& operator[](int axis) { return entries[axis]; }
  CUDAFILTERS_HD double operator[](int axis) const { return entries[axis]; }
};

CUDAFILTERS_HD Vec3 operator+(const Vec3& a, const Vec3& b) {
  return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
}
CUDAFILTERS_HD Vec3 operator-(const Vec3& a, const Vec3& b) {
  return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
}
CUDAFILTERS_HD Vec3 operator*(double s, const Vec3& a) {
  return {{s * a[0], s * a[1], s * a[2]}};
}
CUDAFILTERS_HD double Dot(const Vec3& a, const Vec3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
CUDAFILTERS_HD double Norm(const Vec3& a) {
  return std::sqrt(Dot(a, a));
}
CUDAFILTERS_HD Vec3 Normalized(const Vec3& a) {
  return (1 / Norm(a)) * a;
}
CUDAFILTERS_HD Vec3 Cross(const Vec3& a, const Vec3& b) {
  return {{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
}

/// A 3×3 matrix, indexed by row and then column. The default is the identity.
struct Mat3 {
  std::array<Vec3, 3> rows{Vec3{{1, 0, 0}}, Vec3{{0, 1, 0}}, Vec3{{0, 0, 1}}};

  CUDAFILTERS_HD Vec3& operator[](int row) { return rows[row]; }
  CUDAFILTERS_HD const Vec3& operator[](int row) const { return rows[row]; }
};

CUDAFILTERS_HD Mat3 Diagonal(const Vec3& d) {
  return {{Vec3{{d[0], 0, 0}}, Vec3{{0, d[1], 0}}, Vec3{{0, 0, d[2]}}}};
}
CUDAFILTERS_HD Mat3 Outer(const Vec3& a, const Vec3& b) {
  return {{a[0] * b, a[1] * b, a[2] * b}};
}
CUDAFILTERS_HD Vec3 Column(const Mat3& m, int c) {
  return {{m[0][c], m[1][c], m[2][c]}};
}
CUDAFILTERS_HD Mat3 Transposed(const Mat3& m) {
  return {{Column(m, 0), Column(m, 1), Column(m, 2)}};
}
CUDAFILTERS_HD Mat3 operator+(const Mat3& a, const Mat3& b) {
  return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
}
CUDAFILTERS_HD Mat3 operator-(const Mat3& a, const Mat3& b) {
  return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
}
CUDAFILTERS_HD Mat3 operator*(double s, const Mat3& m) {
  return {{s * m[0], s * m[1], s * m[2]}};
}
CUDAFILTERS_HD Vec3 operator*(const Mat3& m, const Vec3& v) {
  return {{Dot(m[0], v), Dot(m[1], v), Dot(m[2], v)}};
}
CUDAFILTERS_HD Mat3 operator*(const Mat3& a, const Mat3& b) {
  const Mat3 columns = Transposed(b);
  return {{columns * a[0], columns * a[1], columns * a[2]}};
}
CUDAFILTERS_HD double Trace(const Mat3& m) {
  return m[0][0] + m[1][1] + m[2][2];
}
CUDAFILTERS_HD double Determinant(const Mat3& m) {
  return Dot(m[0], Cross(m[1], m[2]));
}
CUDAFILTERS_HD Mat3 Inverse(const Mat3& m) {
  return (1 / Determinant(m)) * Transposed({{Cross(m[1], m[2]), Cross(m[2], m[0]), Cross(m[0], m[1])}});
}

/// The rotation of the unit quaternion with vector part `v` and scalar part `w`.
CUDAFILTERS_HD Mat3 QuaternionRotation(const Vec3& v, double w) {
  const Mat3 cross{{Vec3{{0, -v[2], v[1]}}, Vec3{{v[2], 0, -v[0]}}, Vec3{{-v[1], v[0], 0}}}};
  return Mat3{} + (2 * w) * cross + 2 * (cross * cross);
}

/// A right-handed turn about `axis`, which need not have unit length.
CUDAFILTERS_HD Mat3 Rotation(const Vec3& axis, double radians) {
  return QuaternionRotation(std::sin(radians / 2) * Normalized(axis), std::cos(radians / 2));
}

/// The rotation R of the polar decomposition m = R · S. If `m` mirrors, S does.
inline Mat3 NearestRotation(const Mat3& m) {
  Mat3 rotation = (1 / std::cbrt(Determinant(m))) * m;
  for (int step = 0; step < 30; ++step) {
    rotation = 0.5 * (rotation + Transposed(Inverse(rotation)));
  }
  return rotation;
}

/// p ↦ linear · p + offset. The default is the identity. A 2D map leaves the third coordinate alone.
struct Affine {
  Mat3 linear;
  Vec3 offset;

  CUDAFILTERS_HD Vec3 operator()(const Vec3& point) const { return linear * point + offset; }
};

/// The map that applies `inner` and then `outer`.
CUDAFILTERS_HD Affine operator*(const Affine& outer, const Affine& inner) {
  return {outer.linear * inner.linear, outer(inner.offset)};
}

CUDAFILTERS_HD Affine Inverse(const Affine& map) {
  const Mat3 inverse = Inverse(map.linear);
  return {inverse, -1 * (inverse * map.offset)};
}

/// Applies `linear` about `centre`, and then shifts.
CUDAFILTERS_HD Affine AboutCentre(const Mat3& linear, const Vec3& centre, const Vec3& shift = {}) {
  return {linear, centre + shift - linear * centre};
}

/// The geometric mean of the factors by which it stretches a plane or a space.
inline double Magnification(const Affine& map, int dimension) {
  return std::pow(std::abs(Determinant(map.linear)), 1.0 / dimension);
}

/// The RMS distance between where two maps put the points of a box, into which `box` takes the cube from -1 to 1.
inline double RmsDistance(const Affine& a, const Affine& b, const Affine& box) {
  const Affine gap = Affine{a.linear - b.linear, a.offset - b.offset} * box;
  return std::sqrt(Dot(gap.offset, gap.offset) + Trace(gap.linear * Transposed(gap.linear)) / 3);
}

/// Whether every entry is finite and the columns are independent, whatever their lengths.
inline bool IsInvertible(const Affine& map) {
  const Mat3 columns = Transposed(map.linear);
  const Mat3 unit{{Normalized(columns[0]), Normalized(columns[1]), Normalized(columns[2])}};
  return std::abs(Determinant(unit)) > 1e-9 && std::isfinite(Norm(map.offset));
}

}  // namespace cudafilters
