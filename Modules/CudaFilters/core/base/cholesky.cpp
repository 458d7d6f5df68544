#include "core/base/cholesky.h"

#include "core/base/host/eigen.h"

namespace cudafilters::cholesky {
namespace {

using DenseMap = Eigen::Map<Eigen::MatrixXd>;
using FactorMap = Eigen::Map<const Eigen::MatrixXd>;

}  // namespace

int Factorize(double* matrix, int size) {
  DenseMap whole(matrix, size, size);
  // Eigen does not say which pivot failed, so the largest leading block that has a factor is found by bisection.
  int good = 0;
  Eigen::MatrixXd best;
  for (int bad = size + 1, tried = size; bad - good > 1; tried = (good + bad) / 2) {
    Eigen::MatrixXd block = whole.topLeftCorner(tried, tried);
    if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(block).info() == Eigen::Success) {
      good = tried;
      best.swap(block);
    } else {
      bad = tried;
    }
  }
  whole.topLeftCorner(good, good) = best;
  return good;
}

void SolveLower(const double* factor, int size, double* columns, std::int64_t count) {
  FactorMap(factor, size, size).triangularView<Eigen::Lower>().solveInPlace(DenseMap(columns, size, count));
}

void Solve(const double* factor, int size, double* columns, std::int64_t count) {
  SolveLower(factor, size, columns, count);
  FactorMap(factor, size, size).transpose().triangularView<Eigen::Upper>().solveInPlace(DenseMap(columns, size, count));
}

void SolveNearlyDefinite(const double* matrix, int size, double* x) {
  DenseMap unknowns(x, size, 1);
  Eigen::LDLT<Eigen::MatrixXd>(FactorMap(matrix, size, size)).solveInPlace(unknowns);
}

}  // namespace cudafilters::cholesky
