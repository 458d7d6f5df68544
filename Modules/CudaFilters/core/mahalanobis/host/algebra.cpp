#include "core/base/cholesky.h"
#include "core/base/launch.h"
#include "core/mahalanobis/pair_kernels.h"

namespace cudafilters::mahalanobis {
namespace {

constexpr int kColumnsPerTask = 4;
constexpr std::int64_t kSamplesPerTask = 64;

CUDAFILTERS_SIMD void AddColumns(const Block block, int first, int end, double* products) {
  const int size = block.dimension;
  std::vector<double> sums(static_cast<std::size_t>(size) * (end - first));
  for (std::int64_t sample = 0; sample < block.count; ++sample) {
    const double* x = block.values + sample * block.stride;
    for (int column = first; column < end; ++column) {
      double* sum = &sums[static_cast<std::size_t>(column - first) * size];
      const double weight = x[column];
      for (int row = column; row < size; ++row) {
        sum[row] += weight * x[row];
      }
    }
  }
  double* target = products + std::int64_t{first} * size;
  std::transform(sums.begin(), sums.end(), target, target, std::plus<>());
}

CUDAFILTERS_SIMD void StoreRow(const Block across, const double* y, std::int64_t down, const PairOutput output) {
  constexpr int kLanes = 4;
  for (std::int64_t i = 0; i < across.count; ++i) {
    const double* x = across.values + i * across.stride;
    std::array<double, kLanes> squares{};
    int k = 0;
    for (; k + kLanes <= across.dimension; k += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) {
        squares[lane] += (x[k + lane] - y[k + lane]) * (x[k + lane] - y[k + lane]);
      }
    }
    for (; k < across.dimension; ++k) {
      squares[0] += (x[k] - y[k]) * (x[k] - y[k]);
    }
    output.Store(i, down, (squares[0] + squares[1]) + (squares[2] + squares[3]));
  }
}

}  // namespace

void AddProducts(const Host& host, const Block& block, int columns, double* products) {
  ParallelFor(host, DivideUp(columns, kColumnsPerTask), [&](std::int64_t task) {
    const int first = static_cast<int>(task) * kColumnsPerTask;
    AddColumns(block, first, std::min(first + kColumnsPerTask, columns), products);
  });
}

int Factorize(const Host& /*host*/, double* matrix, int dimension) {
  return cholesky::Factorize(matrix, dimension);
}

void SolveLower(const Host& host, const double* factor, int dimension, double* block, std::int64_t count) {
  ParallelFor(host, DivideUp(count, kSamplesPerTask), [&](std::int64_t task) {
    const std::int64_t first = task * kSamplesPerTask;
    cholesky::SolveLower(factor, dimension, block + first * dimension, std::min(kSamplesPerTask, count - first));
  });
}

void StorePairs(const Host& host, const Block& across, const Block& down, const PairOutput& output) {
  ParallelFor(host, down.count, [&](std::int64_t i) { StoreRow(across, down.values + i * down.stride, i, output); });
}

}  // namespace cudafilters::mahalanobis
