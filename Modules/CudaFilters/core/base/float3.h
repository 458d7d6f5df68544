#pragma once

#include "core/base/affine.h"

namespace cudafilters {

/// A vector for inner loops, which work in voxels and so need no more than float.
struct Float3 {
  float x = 0;
  float y = 0;
  float z = 0;
};

template <class Triple>
CUDAFILTERS_HD Float3 ToFloat3(const Triple& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}
CUDAFILTERS_HD Vec3 Widened(const Float3& v) {
  return {{v.x, v.y, v.z}};
}
CUDAFILTERS_HD Float3 operator+(const Float3& a, const Float3& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
CUDAFILTERS_HD Float3 operator-(const Float3& a, const Float3& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
CUDAFILTERS_HD Float3 operator*(float s, const Float3& a) {
  return {s * a.x, s * a.y, s * a.z};
}
CUDAFILTERS_HD Float3 Scaled(const Float3& a, const Float3& factors) {
  return {a.x * factors.x, a.y * factors.y, a.z * factors.z};
}
CUDAFILTERS_HD float Dot(const Float3& a, const Float3& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
CUDAFILTERS_HD Float3 Cross(const Float3& a, const Float3& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace cudafilters
