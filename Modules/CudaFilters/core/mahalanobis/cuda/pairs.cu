#include "core/base/cuda/launch.cuh"
#include "core/mahalanobis/cuda/tile.cuh"
#include "core/mahalanobis/pair_kernels.h"
#include "core/memory/buffer.h"

namespace cudafilters::mahalanobis {
namespace {

using namespace tile;

// |x - y|² = |x|² + |y|² - 2 x·y loses four of its sixteen digits when it is this share of the first two terms.
constexpr double kNearShare = 1e-4;

struct Measured : Block {
  const double* squares;  // The squared length of each sample.
};

struct StoreSquare {
  __device__ void operator()(std::int64_t thread) const {
    const double* const x = block.values + thread / kWarpSize * block.stride;
    double square = 0;
    for (int k = thread % kWarpSize; k < block.dimension; k += kWarpSize) {
      square += x[k] * x[k];
    }
    if (square = WarpSum(square); thread % kWarpSize == 0) {
      squares[thread / kWarpSize] = square;
    }
  }

  Block block;
  double* squares;
};

Buffer<double> SquaresOf(const Cuda& cuda, const Block& block) {
  Buffer<double> squares(cuda, block.count);
  ForEach(cuda, block.count * kWarpSize, StoreSquare{block, squares.data()});
  return squares;
}

// The sums are handed out again, so that a thread has one row, and `kRunOfColumns` in each half of the tile.
constexpr int kRunOfColumns = kColumns / 2 / kListsPerTile;
static_assert(kListsPerTile * kRows == kThreads);

union Shared {
  Slices slices;
  double sums[kColumns / 2][kRows + 2];
};

__device__ int OwnRow() {
  return threadIdx.x % kRows;
}

// Calls `visit(column, sum, bit)`, with another bit for each of the thread's columns.
template <int kPart = 0, class Visit>
__device__ __forceinline__ void HandOut(Shared& shared, const Sums& sums, const Visit& visit) {
  constexpr int kFirst = kPart * kColumns / 2;
  sums.ForEach<kPart * kGroups / 2, (kPart + 1) * kGroups / 2>(
      [&](int half, int column, double sum) { shared.sums[column - kFirst][Sums::Row(half)] = sum; });
  __syncthreads();
#pragma unroll 4
  for (int i = 0; i < kRunOfColumns; ++i) {
    const int column = threadIdx.x / kRows * kRunOfColumns + i;
    visit(kFirst + column, shared.sums[column][OwnRow()], 1U << (kPart * kRunOfColumns + i));
  }
  __syncthreads();
  if constexpr (kPart == 0) {
    HandOut<1>(shared, sums, visit);
  }
}

// Calls `visit(column, square)` once for each of the thread's pairs that exists. Near ones are summed again, from their
// differences.
template <class Visit>
__device__ __forceinline__ void CompareTile(const Measured& rows, std::int64_t top, const Measured& columns,
                                            std::int64_t left, const Visit& visit) {
  __shared__ Shared shared;
  const Vectors xs(rows, top);
  const Vectors ys(columns, left);
  const Sums products = Accumulate<Term::Product>(shared.slices, xs, ys, rows.dimension);
  const double own = rows.squares[top + min(OwnRow(), xs.last)];
  unsigned nearOnes = 0;
  HandOut(shared, products, [&](int column, double product, unsigned bit) {
    const double both = own + __ldg(columns.squares + left + min(column, ys.last));
    if (const double square = both - 2 * product; OwnRow() <= xs.last && column <= ys.last) {
      if (square < kNearShare * both) {
        nearOnes |= bit;
      } else {
        visit(left + column, square);
      }
    }
  });
  if (__syncthreads_or(nearOnes != 0) != 0) {
    HandOut(shared, Accumulate<Term::SquaredDifference>(shared.slices, xs, ys, rows.dimension),
            [&](int column, double square, unsigned bit) {
              if ((nearOnes & bit) != 0) {
                visit(left + column, square);
              }
            });
  }
}

__global__ void __launch_bounds__(kThreads, 2)
    PairsKernel(const Measured across, const Measured down, const PairOutput out, unsigned tilesAcross) {
  // Tiles are taken in bands, whose rows stay in the L2 cache while the columns pass.
  constexpr unsigned kBand = 32;
  const unsigned inBand = kBand * (gridDim.x / tilesAcross);
  const unsigned first = blockIdx.x / inBand * kBand;
  const unsigned width = min(kBand, tilesAcross - first);
  const std::int64_t top = std::int64_t{first + blockIdx.x % inBand % width} * kRows;
  CompareTile(across, top, down, std::int64_t{blockIdx.x % inBand / width} * kColumns,
              [&](std::int64_t column, double square) { out.Store(top + OwnRow(), column, square); });
}

// With few dimensions the stores take all the time. A thread has one row, and a tile's columns.
__global__ void __launch_bounds__(kThreads)
    FewPairsKernel(const Block across, const Block down, const PairOutput out, unsigned tilesAcross) {
  const std::int64_t row = std::int64_t{blockIdx.x % tilesAcross} * kThreads + threadIdx.x;
  const std::int64_t left = std::int64_t{blockIdx.x / tilesAcross} * kColumns;
  if (row >= across.count) {
    return;
  }
  double x[kFewDimensions];
#pragma unroll
  for (int k = 0; k < kFewDimensions; ++k) {
    x[k] = k < across.dimension ? across.values[row * across.stride + k] : 0;
  }
  for (std::int64_t column = left; column < std::min(left + kColumns, down.count); ++column) {
    double square = 0;
#pragma unroll
    for (int k = 0; k < kFewDimensions; ++k) {
      if (k == across.dimension) {
        break;
      }
      const double difference = x[k] - __ldg(down.values + column * down.stride + k);
      square += difference * difference;
    }
    out.Store(row, column, square);
  }
}

// The threads that share a query keep a list each.
__global__ void __launch_bounds__(kThreads, 2)
    SearchKernel(const Measured queries, const Measured references, const Search search) {
  const std::int64_t top = std::int64_t{blockIdx.x} * kRows;
  const std::int64_t query = top + OwnRow();
  const std::int64_t part = blockIdx.y * kListsPerTile + threadIdx.x / kRows;
  Shortlist list(search.lists + (part * search.queries + query) * search.count,
                 query < search.queries ? search.count : 0);
  for (std::int64_t left = blockIdx.y * kColumns; left < references.count; left += gridDim.y * kColumns) {
    CompareTile(queries, top, references, left,
                [&](std::int64_t column, double square) { list.Offer(square, column); });
  }
}

}  // namespace

void StorePairs(const Cuda& cuda, const Block& across, const Block& down, const PairOutput& output) {
  const bool few = across.dimension <= kFewDimensions;
  const auto tilesAcross = static_cast<unsigned>(DivideUp(across.count, few ? kThreads : kRows));
  const auto tiles = static_cast<unsigned>(tilesAcross * DivideUp(down.count, kColumns));
  if (few) {
    return Launch(cuda, FewPairsKernel, tiles, kThreads, 0, across, down, output, tilesAcross);
  }
  const Buffer<double> acrossSquares = SquaresOf(cuda, across);
  const Buffer<double> downSquares = SquaresOf(cuda, down);
  Launch(cuda, PairsKernel, tiles, kThreads, 0, Measured{across, acrossSquares.data()},
         Measured{down, downSquares.data()}, output, tilesAcross);
}

void SearchByTiles(const Cuda& cuda, const Block& queries, const Block& references, const Search& search) {
  const Buffer<double> querySquares = SquaresOf(cuda, queries);
  const Buffer<double> referenceSquares = SquaresOf(cuda, references);
  const dim3 grid(static_cast<unsigned>(DivideUp(queries.count, kRows)),
                  static_cast<unsigned>(search.parts / kListsPerTile));
  Launch(cuda, SearchKernel, grid, kThreads, 0, Measured{queries, querySquares.data()},
         Measured{references, referenceSquares.data()}, search);
}

}  // namespace cudafilters::mahalanobis
