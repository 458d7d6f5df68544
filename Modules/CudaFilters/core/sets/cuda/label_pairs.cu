#include "core/base/cuda/runtime.cuh"
#include "core/memory/buffer.h"
#include "core/sets/label_pairs.h"

// An open hash table. A pair of labels is too wide for one atomic operation, so a slot is claimed with the number of a
// voxel that has the pair, and keys are compared by reading that voxel. A block keeps its own counts for the slots of
// the smallest table, since a few labels in speckles would otherwise queue at a few addresses.

namespace cudafilters::sets {
namespace {

constexpr int kThreads = 256;
constexpr int kFewestSlots = 1024;
constexpr int kMostProbes = 64;

struct Slot {
  unsigned long long witness;  // The voxel's number plus one, or 0 while the slot is free.
  unsigned long long voxels;
  LabelPair labels;  // Only for the host to read.
};

struct Table {
  // The place of a pair's slot, or -1 if the table is too full.
  __device__ __noinline__ std::int64_t Find(const LayerPair& layers, const LabelPair& pair, std::int64_t voxel) const {
    for (int probe = 0; probe < kMostProbes; ++probe) {
      const auto place = static_cast<std::int64_t>((pair.Hash() + probe) & slotMask);
      Slot& slot = slots[place];
      unsigned long long witness = __ldca(&slot.witness);  // It changes once, and a stale 0 is put right below.
      if (witness == 0) {
        witness = atomicCAS(&slot.witness, 0, voxel + 1);
      }
      if (witness == 0) {
        slot.labels = pair;
      }
      if (witness == 0 || layers.At(IndexAt(witness - 1, layers.size)) == pair) {
        return place;
      }
    }
    return -1;
  }

  Slot* slots;
  std::uint64_t slotMask;
  unsigned long long* overflowed;
};

__global__ void __launch_bounds__(kThreads) CountRunsKernel(const __grid_constant__ LayerPair layers,
                                                            const __grid_constant__ Table table, int voxelsPerThread) {
  __shared__ unsigned counts[kFewestSlots];
  for (int place = threadIdx.x; place < kFewestSlots; place += kThreads) {
    counts[place] = 0;
  }
  __syncthreads();
  const std::int64_t begin = (std::int64_t{blockIdx.x} * kThreads + threadIdx.x) * voxelsPerThread;
  if (begin < Product(layers.size) && *static_cast<volatile unsigned long long*>(table.overflowed) == 0) {
    layers.ForEachRun(begin, std::min(Product(layers.size), begin + voxelsPerThread),
                      [&](const LabelPair& pair, std::int64_t voxel, std::int64_t length) {
                        if (const std::int64_t place = table.Find(layers, pair, voxel); place < 0) {
                          *table.overflowed = 1;
                        } else if (place < kFewestSlots) {
                          atomicAdd(counts + place, static_cast<unsigned>(length));
                        } else {
                          atomicAdd(&table.slots[place].voxels, length);
                        }
                      });
  }
  __syncthreads();
  for (int place = threadIdx.x; place < kFewestSlots; place += kThreads) {
    if (counts[place] != 0) {
      atomicAdd(&table.slots[place].voxels, counts[place]);
    }
  }
}

}  // namespace

std::vector<PairCount> CountLabelPairs(const Cuda& cuda, const LayerPair& layers) {
  const std::int64_t voxels = Product(layers.size);
  // Runs are shorter where long ones would leave multiprocessors idle.
  const auto perThread =
      static_cast<int>(std::clamp<std::int64_t>(voxels / (2 * kThreads * cuda.multiprocessors), 4, 32));
  for (std::size_t size = kFewestSlots;; size *= 8) {
    Buffer<Slot> slots(cuda, size + 1);  // The last one's count says whether the table overflowed.
    slots.Zero();
    Launch(cuda, CountRunsKernel, static_cast<unsigned>(DivideUp(voxels, kThreads * perThread)), kThreads, 0, layers,
           Table{slots.data(), size - 1, &slots.data()[size].voxels}, perThread);
    if (const std::vector<Slot> table = slots.ToVector(); table.back().voxels == 0) {
      std::vector<PairCount> counts;
      for (const Slot& slot : table) {
        if (slot.witness != 0) {
          counts.push_back({slot.labels, slot.voxels});
        }
      }
      return counts;
    }
  }
}

}  // namespace cudafilters::sets
