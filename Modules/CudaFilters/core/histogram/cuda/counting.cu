#include "core/base/cuda/runtime.cuh"
#include "core/histogram/cuda/slot_sources.cuh"

// Blocks count in shared memory, where equal values cost no more than different ones. Few slots get a copy for each
// lane, so that no two lanes meet in a bank. More than fit are cut into windows, and the image is read once for each.
// Where that would take too many windows, counts go to global memory through a cache that absorbs the frequent slots.

namespace cudafilters {
namespace {

using Count = unsigned long long;

constexpr int kThreads = 1024;
constexpr int kMostCopiedWords = 10 << 10;
constexpr int kMostWindows = 10;
constexpr int kCacheBits = 12;
constexpr int kVoxelsPerCache = 64 << 10;

// Visits `items` items, shared among the blocks of one row of the grid.
template <class Source, class Add>
__device__ __forceinline__ void VisitItems(const Source& source, int items, const Add& add) {
  const int stride = gridDim.x * kThreads;
  int i = blockIdx.x * kThreads + threadIdx.x;
  if constexpr (Source::kDepth > 1) {
    // Each item is replaced as soon as it has been counted, which keeps `kDepth` loads under way.
    if (i + (Source::kDepth - 1) * stride < items) {
      decltype(source.Load(0)) ring[Source::kDepth];
#pragma unroll
      for (auto& item : ring) {
        item = source.Load(i);
        i += stride;
      }
      while (i + (Source::kDepth - 1) * stride < items) {
#pragma unroll
        for (auto& item : ring) {
          const auto current = item;
          item = source.Load(i);
          i += stride;
          source.Visit(current, add);
        }
      }
#pragma unroll
      for (const auto& item : ring) {
        source.Visit(item, add);
      }
    }
  }
#pragma unroll 1
  for (; i < items; i += stride) {
    source.Visit(source.Load(i), add);
  }
}

__device__ void Clear(std::uint32_t* shared, int words) {
  for (int word = threadIdx.x; word < words; word += kThreads) {
    shared[word] = 0;
  }
  __syncthreads();
}

// `copies` is a power of two. Threads start at different copies, and so in different banks.
__device__ std::uint32_t SumCopies(const std::uint32_t* shared, int slot, int copies) {
  std::uint32_t total = 0;
  for (int copy = 0; copy < copies; ++copy) {
    total += shared[slot * copies + ((copy + slot) & (copies - 1))];
  }
  return total;
}

// Lays thresholds out one table after another in shared memory. On the host it only measures them.
struct ThresholdCopier {
  std::uint32_t* shared = nullptr;
  int words = 0;

  template <class Real>
  CUDAFILTERS_HD void operator()(BinFinder<Real>& finder) {
#if defined(__CUDA_ARCH__)
    Real* const copy = reinterpret_cast<Real*>(shared + words);
    for (int edge = threadIdx.x; edge <= finder.bins; edge += kThreads) {
      copy[edge] = finder.thresholds[edge];
    }
    finder.thresholds = copy;
#endif
    words += (finder.bins + 1) * static_cast<int>(sizeof(Real) / sizeof(std::uint32_t));
  }
};

// With windows, row y of the grid counts the `width` slots from `y * width` on. Without, there is room for the
// thresholds too, which keeps an image whose values all lie on edges from waiting for them.
template <class Source, bool kWindowed>
__global__ void __launch_bounds__(kThreads, 1)
    SharedKernel(Source source, int items, int width, int copies, Count* counts) {
  extern __shared__ __align__(sizeof(double)) std::uint32_t memory[];
  ThresholdCopier copier{memory};
  if constexpr (!kWindowed) {
    source.ForEachFinder(copier);
  }
  std::uint32_t* const shared = memory + copier.words;
  Clear(shared, width * copies);
  const int first = blockIdx.y * width;
  std::uint32_t* const mine = shared + (threadIdx.x & (copies - 1));
  VisitItems(source, items, [&](int slot) {
    if constexpr (!kWindowed) {
      atomicAdd(mine + slot * copies, 1U);
    } else if (const unsigned within = slot - first; within < width) {
      atomicAdd(mine + within * copies, 1U);
    }
  });
  __syncthreads();
  for (int slot = threadIdx.x; slot < width; slot += kThreads) {
    if (const std::uint32_t total = SumCopies(shared, slot, copies); total != 0) {
      atomicAdd(counts + first + slot, Count{total});
    }
  }
}

// Bytes are counted as they are, and only their 256 values are put in bins.
__global__ void __launch_bounds__(kThreads, 1)
    ByteKernel(const ByteSource source, int items, PixelType type, const BinAxis axis, Count* counts) {
  __shared__ std::uint32_t shared[256 * kWarpSize];
  Clear(shared, 256 * kWarpSize);
  std::uint32_t* const mine = shared + threadIdx.x % kWarpSize;
  VisitItems(source, items, [&](int byte) { atomicAdd(mine + byte * kWarpSize, 1U); });
  __syncthreads();
  if (const int byte = threadIdx.x; byte < 256) {
    atomicAdd(counts + axis.Locate(ValueOfByte(byte, type)), Count{SumCopies(shared, byte, kWarpSize)});
  }
}

// A line of the cache belongs to the first slot that asks for it, which a frequent slot is likely to be.
__global__ void __launch_bounds__(kThreads) GlobalKernel(const GeneralSource source, int items, Count* counts) {
  constexpr int kLines = 1 << kCacheBits;
  __shared__ std::uint32_t owners[kLines];  // A slot plus one.
  __shared__ std::uint32_t cached[kLines];
  Clear(owners, kLines);
  Clear(cached, kLines);
  VisitItems(source, items, [&](int slot) {
    const std::uint32_t tag = slot + 1;
    const std::uint32_t line = tag * 2654435761U >> (32 - kCacheBits);
    std::uint32_t owner = static_cast<volatile std::uint32_t*>(owners)[line];
    if (owner == 0) {
      owner = atomicCAS(owners + line, 0, tag);
    }
    if (owner == 0 || owner == tag) {
      atomicAdd(cached + line, 1U);
    } else {
      atomicAdd(counts + slot, Count{1});
    }
  });
  __syncthreads();
  for (int line = threadIdx.x; line < kLines; line += kThreads) {
    if (owners[line] != 0) {
      atomicAdd(counts + owners[line] - 1, Count{cached[line]});
    }
  }
}

int WindowsFor(const Cuda& cuda, int slots) {
  return static_cast<int>(DivideUp(slots, cuda.sharedBytesPerBlock / sizeof(std::uint32_t)));
}

unsigned BlocksFor(int items, int most) {
  return static_cast<unsigned>(std::min<std::int64_t>(DivideUp(items, 4 * kThreads), std::max(most, 1)));
}

// Counts the whole items among `voxels` voxels, and returns how many voxels those hold.
template <class Source>
int CountInShared(const Cuda& cuda, Source source, int voxels, int slots, Count* counts) {
  const int windows = WindowsFor(cuda, slots);
  const auto width = static_cast<int>(DivideUp(slots, windows));
  int copies = 1;
  while (copies < kWarpSize && 2 * copies * width <= kMostCopiedWords) {
    copies *= 2;
  }
  ThresholdCopier thresholds;
  source.ForEachFinder(thresholds);
  const bool windowed = windows > 1 || WindowsFor(cuda, width * copies + thresholds.words) > 1;
  const int words = width * copies + (windowed ? 0 : thresholds.words);
  const auto kernel = windowed ? SharedKernel<Source, true> : SharedKernel<Source, false>;
  ReserveSharedMemory(kernel, cuda.sharedBytesPerBlock);
  const int items = voxels / Source::kVoxels;
  Launch(cuda, kernel, dim3(BlocksFor(items, cuda.multiprocessors / windows), windows), kThreads,
         words * sizeof(std::uint32_t), source, items, width, copies, counts);
  return items * Source::kVoxels;
}

bool IsPacked(const Pixels& pixels) {
  return pixels.strides[0] == 1 && reinterpret_cast<std::uintptr_t>(pixels.data) % kPacketBytes == 0;
}

// Counts as many voxels from the start of a flattened tile as a specialised source can, and returns their number.
int CountPackets(const Cuda& cuda, const VoxelTile& tile, const SlotLayout& layout, Count* counts) {
  const Pixels& pixels = tile.values[0];
  const BinAxis& axis = layout.axes[0];
  const auto voxels = static_cast<int>(tile.size[0]);
  if (voxels != Product(tile.size) || tile.mask.data != nullptr || !IsPacked(pixels)) {
    return 0;
  }
  if (tile.images == 1 && SizeOf(pixels.type) == 1) {
    const int items = voxels / ByteSource::kVoxels;
    Launch(cuda, ByteKernel, BlocksFor(items, cuda.multiprocessors), kThreads, 0, ByteSource{pixels.data}, items,
           pixels.type, axis, counts);
    return items * ByteSource::kVoxels;
  }
  if (WindowsFor(cuda, layout.Slots()) > kMostWindows) {
    return 0;
  }
  const auto count = [&](const auto& source) { return CountInShared(cuda, source, voxels, layout.Slots(), counts); };
  if (tile.images == 2) {
    const Pixels& other = tile.values[1];
    const bool floats = pixels.type == PixelType::Float32 && other.type == PixelType::Float32;
    return floats && IsPacked(other) && axis.narrow.even && layout.axes[1].narrow.even
               ? count(PackedPairSource{{pixels.data, other.data}, layout})
               : 0;
  }
  const auto countAs = [&](auto zero, const auto& finder) {
    return finder.even
               ? count(PackedSource<decltype(zero), decltype(finder.low)>{pixels.data, finder, layout.nonFinite})
               : 0;
  };
  switch (pixels.type) {
    case PixelType::UInt16:
      return countAs(std::uint16_t{}, axis.narrow);
    case PixelType::Int16:
      return countAs(std::int16_t{}, axis.narrow);
    case PixelType::Int32:
      return countAs(std::int32_t{}, axis.wide);
    case PixelType::UInt32:
      return countAs(std::uint32_t{}, axis.wide);
    case PixelType::Float32:
      return countAs(float{}, axis.narrow);
    case PixelType::Float64:
      return countAs(double{}, axis.wide);
    default:
      return 0;
  }
}

}  // namespace

void AddCounts(const Cuda& cuda, const VoxelTile& tile, const SlotLayout& layout, std::uint64_t* counts) {
  auto* const totals = reinterpret_cast<Count*>(counts);
  const VoxelTile flat = tile.Flattened();
  const GeneralSource rest{flat, layout, CountPackets(cuda, flat, layout, totals)};
  const int voxels = static_cast<int>(Product(flat.size)) - rest.first;
  if (voxels == 0) {
    return;
  }
  // This source is too slow to be read once for each window.
  if (WindowsFor(cuda, layout.Slots()) <= 2) {
    CountInShared(cuda, rest, voxels, layout.Slots(), totals);
  } else {
    Launch(cuda, GlobalKernel, static_cast<unsigned>(DivideUp(voxels, kVoxelsPerCache)), kThreads, 0, rest, voxels,
           totals);
  }
}

}  // namespace cudafilters
