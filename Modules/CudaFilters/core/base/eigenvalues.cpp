#include "core/base/eigenvalues.h"

#include <algorithm>

#include "core/base/host/eigen.h"

namespace cudafilters {
namespace {

using SmallMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor, 4, 4>;
using SmallEigenSolver = Eigen::SelfAdjointEigenSolver<SmallMatrix>;

// A matrix of `size` rows, with as much of `block` in its upper left corner as fits.
SmallMatrix WithCorner(const Mat3& block, int size) {
  SmallMatrix matrix = SmallMatrix::Zero(size, size);
  for (int row = 0; row < std::min(size, 3); ++row) {
    for (int column = 0; column < std::min(size, 3); ++column) {
      matrix(row, column) = block[row][column];
    }
  }
  return matrix;
}

}  // namespace

Vec3 Eigenvalues(const Mat3& symmetric, int dimension) {
  const SmallEigenSolver solver(WithCorner(symmetric, dimension), Eigen::EigenvaluesOnly);
  const auto& values = solver.eigenvalues();
  return {{values[0], values[1], values[dimension - 1]}};
}

Vec3 Stretches(const Mat3& linear, int dimension) {
  Vec3 values = Eigenvalues(Transposed(linear) * linear, dimension);
  for (double& value : values.entries) {
    value = std::sqrt(std::max(value, 0.0));
  }
  return values;
}

// Horn's unit quaternion, which never mirrors: the eigenvector of the largest eigenvalue.
Mat3 BestRotation(const Mat3& cross, int dimension) {
  const Vec3 skew{{cross[2][1] - cross[1][2], cross[0][2] - cross[2][0], cross[1][0] - cross[0][1]}};
  if (dimension == 2) {
    return Rotation({{0, 0, 1}}, std::atan2(skew[2], cross[0][0] + cross[1][1]));
  }
  SmallMatrix form = WithCorner(cross + Transposed(cross) - Trace(cross) * Mat3{}, 4);
  form.row(3) << skew[0], skew[1], skew[2], Trace(cross);  // Only the lower triangle is read.
  const SmallEigenSolver solver(form);
  const auto q = solver.eigenvectors().col(3);
  return QuaternionRotation({{q[0], q[1], q[2]}}, q[3]);
}

}  // namespace cudafilters
