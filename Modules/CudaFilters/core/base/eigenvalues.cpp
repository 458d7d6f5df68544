#include "core/base/eigenvalues.h"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

using Matrix4 = std::array<std::array<double, 4>, 4>;

// Jacobi's method on the first n rows and columns. It leaves the eigenvalues on the diagonal, and returns the
// eigenvectors as rows.
Matrix4 Diagonalise(Matrix4& m, int n) {
  Matrix4 vectors{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  for (bool turned = true; std::exchange(turned, false);) {
    for (int p = 0; p < n; ++p) {
      for (int q = p + 1; q < n; ++q) {
        if (!(std::abs(m[p][q]) > 1e-15 * (std::abs(m[p][p]) + std::abs(m[q][q])))) {
          continue;
        }
        turned = true;
        const double angle = 0.5 * std::atan(2 * m[p][q] / (m[q][q] - m[p][p]));
        const auto turn = [c = std::cos(angle), s = std::sin(angle)](double& a, double& b) {
          const double before = a;
          a = c * before - s * b;
          b = s * before + c * b;
        };
        for (int k = 0; k < n; ++k) {
          turn(m[p][k], m[q][k]);
          turn(vectors[p][k], vectors[q][k]);
        }
        for (int k = 0; k < n; ++k) {
          turn(m[k][p], m[k][q]);
        }
        m[p][q] = m[q][p] = 0;
      }
    }
  }
  return vectors;
}

}  // namespace

Vec3 Eigenvalues(const Mat3& symmetric, int dimension) {
  Matrix4 m{};
  for (int row = 0; row < 3; ++row) {
    std::copy_n(symmetric[row].entries.begin(), 3, m[row].begin());
  }
  Diagonalise(m, dimension);
  Vec3 values{{m[0][0], m[1][1], dimension == 3 ? m[2][2] : std::max(m[0][0], m[1][1])}};
  std::sort(values.entries.begin(), values.entries.end());
  return values;
}

Vec3 Stretches(const Mat3& linear, int dimension) {
  Vec3 values = Eigenvalues(Transposed(linear) * linear, dimension);
  for (double& value : values.entries) {
    value = std::sqrt(std::max(value, 0.0));
  }
  return values;
}

// Horn's unit quaternion, which never mirrors.
Mat3 BestRotation(const Mat3& cross, int dimension) {
  const Vec3 skew{{cross[2][1] - cross[1][2], cross[0][2] - cross[2][0], cross[1][0] - cross[0][1]}};
  if (dimension == 2) {
    return Rotation({{0, 0, 1}}, std::atan2(skew[2], cross[0][0] + cross[1][1]));
  }
  const Mat3 block = cross + Transposed(cross) - Trace(cross) * Mat3{};
  Matrix4 m{};
  for (int row = 0; row < 3; ++row) {
    m[row] = {block[row][0], block[row][1], block[row][2], skew[row]};
  }
  m[3] = {skew[0], skew[1], skew[2], Trace(cross)};
  const Matrix4 vectors = Diagonalise(m, 4);
  int best = 3;
  for (int k = 0; k < 3; ++k) {
    best = m[k][k] > m[best][best] ? k : best;
  }
  const auto& q = vectors[best];
  return QuaternionRotation({{q[0], q[1], q[2]}}, q[3]);
}

}  // namespace cudafilters
