#include "core/points/kernel_preconditioner.h"

#include <numeric>

#include "core/base/cholesky.h"
#include "core/points/point_loops.h"

namespace cudafilters::matching {

KernelPreconditioner::KernelPreconditioner(const Host& host, const std::vector<Point>& points, double length)
    : host_(host), factor_(points.size()), remainders_(points.size(), 1), weights_(points.size()) {
  for (int column = 0; column < kRank; ++column) {
    const auto pivot = std::max_element(remainders_.begin(), remainders_.end()) - remainders_.begin();
    if (remainders_[pivot] < 1e-9) {
      break;
    }
    const double root = std::sqrt(remainders_[pivot]);
    const Row known = factor_[pivot];
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double d = Norm(Widened(points[i]) - Widened(points[pivot])) / length;
      const double explained = std::inner_product(known.begin(), known.begin() + column, factor_[i].begin(), 0.0);
      factor_[i][column] = ((1 + d) * std::exp(-d) - explained) / root;
      remainders_[i] = std::max(remainders_[i] - factor_[i][column] * factor_[i][column], 0.0);
    }
  }
}

void KernelPreconditioner::SetDiagonal(const std::vector<double>& diagonal) {
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    weights_[i] = 1 / (diagonal[i] + remainders_[i]);
  }
  core_.resize(std::size_t{kRank} * kRank);
  const auto sumRow = [this](std::int64_t row) {
    Row sums{};
    for (std::size_t i = 0; i < factor_.size(); ++i) {
      const double weight = weights_[i] * factor_[i][row];
      for (int column = 0; column < kRank; ++column) {
        sums[column] += weight * factor_[i][column];
      }
    }
    sums[row] += 1;
    std::copy(sums.begin(), sums.end(), &core_[row * kRank]);
  };
  ForEachPoint(host_, kRank, sumRow, 8);
  cholesky::Factorize(core_.data(), kRank);
}

std::vector<Vec3> KernelPreconditioner::Solve(const std::vector<Vec3>& right) const {
  std::array<Vec3, kRank> inner{};
  for (std::size_t i = 0; i < right.size(); ++i) {
    const Vec3 weighted = weights_[i] * right[i];
    for (int k = 0; k < kRank; ++k) {
      inner[k] = inner[k] + factor_[i][k] * weighted;
    }
  }
  std::array<double, std::size_t{3} * kRank> columns{};
  for (int entry = 0; entry < 3 * kRank; ++entry) {
    columns[entry] = inner[entry % kRank][entry / kRank];
  }
  cholesky::Solve(core_.data(), kRank, columns.data(), 3);
  for (int entry = 0; entry < 3 * kRank; ++entry) {
    inner[entry % kRank][entry / kRank] = columns[entry];
  }
  std::vector<Vec3> solution(right.size());
  for (std::size_t i = 0; i < right.size(); ++i) {
    Vec3 rest = right[i];
    for (int k = 0; k < kRank; ++k) {
      rest = rest - factor_[i][k] * inner[k];
    }
    solution[i] = weights_[i] * rest;
  }
  return solution;
}

}  // namespace cudafilters::matching
