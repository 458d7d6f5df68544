#include "core/base/cuda/launch.cuh"
#include "core/sets/products.h"

// Two tiled AND-and-count products. A block walks its tile's rows of bits a slice of 128 bytes at a time. With too few
// tiles to fill the device, the slices are shared out along the grid's y, and the blocks add up their counts.

namespace cudafilters::sets {
namespace {

constexpr int kThreads = 256;
constexpr int kSliceBytes = 8 * kSliceWords;
constexpr int kSliceChunks = kSliceBytes / sizeof(uint4);
constexpr int kRowsPerPass = kThreads / kSliceChunks;  // Of a copy in which each thread moves one chunk.
constexpr int kBandTiles = 8;

// A block's part of the product. Tiles are ordered in bands, so that those that run together share rows in L2.
template <int kRows, int kColumns>
struct Share {
  __device__ explicit Share(const DenseProduct& product) {
    const int bandSize = kBandTiles * static_cast<int>(DivideUp(product.columns, kColumns));
    const int bandTop = blockIdx.x / bandSize * kBandTiles;
    const int height = min(kBandTiles, static_cast<int>(DivideUp(product.rows, kRows)) - bandTop);
    top = (bandTop + blockIdx.x % bandSize % height) * kRows;
    left = blockIdx.x % bandSize / height * kColumns;
    const std::int64_t all = product.first.words / kSliceWords;
    firstSlice = static_cast<int>(all * blockIdx.y / gridDim.y);
    slices = static_cast<int>(all * (blockIdx.y + 1) / gridDim.y) - firstSlice;
  }

  int top;
  int left;
  int firstSlice;
  int slices;
};

__device__ __forceinline__ void Deliver(const DenseProduct& product, int row, int column, std::uint32_t count) {
  product.ForCells(row, column, [&](std::uint32_t& cell) {
    if (gridDim.y == 1) {
      cell = count;
    } else {
      atomicAdd(&cell, count);
    }
  });
}

__device__ __forceinline__ const uint4* ChunkOf(const BitRows& bits, int row, int slice, int chunk) {
  return reinterpret_cast<const uint4*>(bits[row] + std::int64_t{slice} * kSliceWords) + chunk;
}

struct ClearCells {
  DenseProduct product;

  __device__ void operator()(const Index3& index) const {
    product.ForCells(static_cast<int>(index[1]), static_cast<int>(index[0]), [](std::uint32_t& cell) { cell = 0; });
  }
};

constexpr int kPopcTile = 64;
constexpr int kPopcEach = 4;  // A thread has this many rows and columns, `kPopcStep` apart.
constexpr int kPopcStep = kPopcTile / kPopcEach;

// `popc` runs at a quarter of the rate of logic. A carry-save adder turns two words into one of double weight, which
// halves its use.
struct PairCounter {
  __device__ __forceinline__ void Add(std::uint32_t x, std::uint32_t y) {
    std::uint32_t carry;
    asm("lop3.b32 %0, %1, %2, %3, 0xe8;" : "=r"(carry) : "r"(ones), "r"(x), "r"(y));  // The majority.
    asm("lop3.b32 %0, %0, %1, %2, 0x96;" : "+r"(ones) : "r"(x), "r"(y));              // The parity.
    twos += __popc(carry);
  }
  __device__ std::uint32_t Total() const { return 2 * twos + __popc(ones); }

  std::uint32_t ones = 0;
  std::uint32_t twos = 0;
};

__global__ void __launch_bounds__(kThreads, 2) PopcKernel(const DenseProduct product) {
  __shared__ uint4 first[kPopcTile][kSliceChunks + 1];
  __shared__ uint4 second[kPopcTile][kSliceChunks + 1];
  const Share<kPopcTile, kPopcTile> share(product);
  if (product.Skips(share.top, share.left + kPopcTile)) {
    return;
  }
  const int x = threadIdx.x % kPopcStep;
  const int y = threadIdx.x / kPopcStep;
  PairCounter counters[kPopcEach][kPopcEach];
  for (int slice = share.firstSlice; slice < share.firstSlice + share.slices; ++slice) {
    for (int row = threadIdx.x / kSliceChunks; row < kPopcTile; row += kRowsPerPass) {
      const int chunk = threadIdx.x % kSliceChunks;
      first[row][chunk] = *ChunkOf(product.first, min(share.top + row, product.rows - 1), slice, chunk);
      second[row][chunk] = *ChunkOf(product.second, min(share.left + row, product.columns - 1), slice, chunk);
    }
    __syncthreads();
#pragma unroll 2
    for (int chunk = 0; chunk < kSliceChunks; ++chunk) {
#pragma unroll
      for (int i = 0; i < kPopcEach; ++i) {
#pragma unroll
        for (int j = 0; j < kPopcEach; ++j) {
          const uint4 a = first[y + i * kPopcStep][chunk];
          const uint4 b = second[x + j * kPopcStep][chunk];
          counters[i][j].Add(a.x & b.x, a.y & b.y);
          counters[i][j].Add(a.z & b.z, a.w & b.w);
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kPopcEach; ++i) {
#pragma unroll
    for (int j = 0; j < kPopcEach; ++j) {
      Deliver(product, share.top + y + i * kPopcStep, share.left + x + j * kPopcStep, counters[i][j].Total());
    }
  }
}

constexpr int kTensorRows = 256;
constexpr int kTensorColumns = 128;
constexpr int kStageBytes = (kTensorRows + kTensorColumns) * kSliceBytes;

// Turing lacks the AND form of the 1-bit product, and Blackwell emulates it.
constexpr bool IsNative(int architecture) {
  return architecture >= 80 && architecture < 100;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 1000

constexpr int kWarpTile = 64;

// A row's chunks are permuted by its number, so that the eight rows of a matrix lie in different banks.
__device__ __forceinline__ unsigned Swizzled(int row, int chunk) {
  return row * kSliceBytes + (chunk ^ (row % kSliceChunks)) * sizeof(uint4);
}

// Rows past the end are left as they are: they reach only counts that are never delivered.
template <int kRows>
__device__ __forceinline__ void StartCopy(unsigned to, const BitRows& bits, int firstRow, int endRow, int slice) {
  const int row = threadIdx.x / kSliceChunks;
  const int chunk = threadIdx.x % kSliceChunks;
  const uint4* from = ChunkOf(bits, firstRow + row, slice, chunk);
#pragma unroll
  for (int below = 0; below < kRows; below += kRowsPerPass) {
    if (firstRow + row + below < endRow) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + Swizzled(row, chunk) + below * kSliceBytes),
                   "l"(from + below * (bits.words / 2)));
    }
  }
}

__device__ __forceinline__ void LoadMatrices(unsigned (&to)[4], unsigned from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(from));
}

// 16 rows by 8 columns, over 256 bits.
__device__ __forceinline__ void AddProduct(int (&counts)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Each of eight warps keeps 64 by 64 counts in registers, while the next `stages` - 1 slices are on their way.
__global__ void __launch_bounds__(kThreads, 1) TensorKernel(const DenseProduct product, int stages) {
  extern __shared__ __align__(kSliceBytes) uint4 staged[];
  const Share<kTensorRows, kTensorColumns> share(product);
  if (product.Skips(share.top, share.left + kTensorColumns)) {
    return;
  }
  const auto base = static_cast<unsigned>(__cvta_generic_to_shared(staged));
  const auto fetch = [&](int slice, int stage) {
    if (slice < share.slices) {
      const unsigned to = base + stage * kStageBytes;
      StartCopy<kTensorRows>(to, product.first, share.top, product.rows, share.firstSlice + slice);
      StartCopy<kTensorColumns>(to + kTensorRows * kSliceBytes, product.second, share.left, product.columns,
                                share.firstSlice + slice);
    }
    asm volatile("cp.async.commit_group;");
  };
  const int lane = threadIdx.x % kWarpSize;
  const int warpTop = threadIdx.x / kWarpSize / (kTensorColumns / kWarpTile) * kWarpTile;
  const int warpLeft = threadIdx.x / kWarpSize % (kTensorColumns / kWarpTile) * kWarpTile;
  int counts[kWarpTile / 16][kWarpTile / 8][4] = {};

  for (int slice = 0; slice < stages - 1; ++slice) {
    fetch(slice, slice);
  }
  int stage = 0;
  int vacant = stages - 1;
  for (int slice = 0; slice < share.slices; ++slice) {
    if (stages == 3) {
      asm volatile("cp.async.wait_group 1;" ::: "memory");
    } else {
      asm volatile("cp.async.wait_group 0;" ::: "memory");
    }
    __syncthreads();
    const unsigned from = base + stage * kStageBytes;
#pragma unroll
    for (int chunk = 0; chunk < kSliceChunks; chunk += 2) {
      const unsigned fromFirst = from + Swizzled(warpTop + lane % 16, chunk + lane / 16);
      const unsigned fromSecond =
          from + Swizzled(kTensorRows + warpLeft + lane / 16 * 8 + lane % 8, chunk + lane / 8 % 2);
      unsigned a[kWarpTile / 16][4];
      unsigned b[kWarpTile / 16][4];
#pragma unroll
      for (int i = 0; i < kWarpTile / 16; ++i) {
        LoadMatrices(a[i], fromFirst + 16 * i * kSliceBytes);
        LoadMatrices(b[i], fromSecond + 16 * i * kSliceBytes);
      }
#pragma unroll
      for (int i = 0; i < kWarpTile / 16; ++i) {
#pragma unroll
        for (int j = 0; j < kWarpTile / 8; ++j) {
          AddProduct(counts[i][j], a[i], b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
        }
      }
      if (chunk == 0) {  // Here the tensor cores have work while the copies are issued.
        fetch(slice + stages - 1, vacant);
      }
    }
    vacant = stage;
    stage = stage + 1 == stages ? 0 : stage + 1;
  }
#pragma unroll
  for (int i = 0; i < kWarpTile / 16; ++i) {
#pragma unroll
    for (int j = 0; j < kWarpTile / 8; ++j) {
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        Deliver(product, share.top + warpTop + 16 * i + lane / 4 + k / 2 * 8,
                share.left + warpLeft + 8 * j + lane % 4 * 2 + k % 2, counts[i][j][k]);
      }
    }
  }
}

#else

__global__ void TensorKernel(const DenseProduct /*product*/, int /*stages*/) {
  __trap();
}

#endif

// The grid for tiles of this size. If it shares out the slices, the counts are cleared first.
dim3 PrepareGrid(const Cuda& cuda, const DenseProduct& product, int tileRows, int tileColumns) {
  constexpr int kFewestSlices = 16;
  const std::int64_t tiles = DivideUp(product.rows, tileRows) * DivideUp(product.columns, tileColumns);
  const std::int64_t shares = std::max<std::int64_t>(
      1, std::min(4 * cuda.multiprocessors / tiles, product.first.words / kSliceWords / kFewestSlices));
  if (shares > 1) {
    ForEachVoxel(cuda, {product.columns, product.rows, 1}, ClearCells{product});
  }
  return {static_cast<unsigned>(tiles), static_cast<unsigned>(shares)};
}

}  // namespace

bool HasBitTensorCores(const Cuda& cuda) {
  // A new card may be running PTX for an old one, so both have to qualify.
  struct Support {
    explicit Support(int /*device*/) {
      cudaFuncAttributes code{};
      Check(cudaFuncGetAttributes(&code, TensorKernel), "describe a kernel");
      native = IsNative(code.ptxVersion) && IsNative(QueryCurrentDevice().computeCapability);
    }
    bool native;
  };
  return PerDevice<Support>(cuda.device).native && cuda.sharedBytesPerBlock >= 2 * kStageBytes;
}

void MultiplyDense(const Cuda& cuda, const DenseProduct& product, bool tensorCores) {
  if (!tensorCores) {
    return Launch(cuda, PopcKernel, PrepareGrid(cuda, product, kPopcTile, kPopcTile), kThreads, 0, product);
  }
  const int stages = std::min(3, cuda.sharedBytesPerBlock / kStageBytes);
  ReserveSharedMemory(TensorKernel, stages * kStageBytes);
  Launch(cuda, TensorKernel, PrepareGrid(cuda, product, kTensorRows, kTensorColumns), kThreads, stages * kStageBytes,
         product, stages);
}

}  // namespace cudafilters::sets
