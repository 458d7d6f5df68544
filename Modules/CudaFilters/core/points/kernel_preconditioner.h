#pragma once

#include <vector>

#include "core/base/executor.h"
#include "core/points/point_tree.h"

namespace cudafilters::matching {

/// Approximates the inverse of K + N, where K holds the Matérn kernels between some points and N is diagonal. The few
/// large eigenvalues of K are what slows conjugate gradients, and a pivoted Cholesky factor L of low rank holds them.
class KernelPreconditioner {
 public:
  KernelPreconditioner(const Host& host, const std::vector<Point>& points, double length);

  void SetDiagonal(const std::vector<double>& diagonal);
  /// Solves (L Lᵀ + N + the diagonal that L leaves of K) x = right, by Woodbury's identity.
  std::vector<Vec3> Solve(const std::vector<Vec3>& right) const;

 private:
  static constexpr int kRank = 96;
  using Row = std::array<double, kRank>;

  Host host_;
  std::vector<Row> factor_;
  std::vector<double> remainders_;
  std::vector<double> weights_;  ///< The inverse of the whole diagonal.
  std::vector<double> core_;     ///< The Cholesky factor of I + Lᵀ weights L.
};

}  // namespace cudafilters::matching
