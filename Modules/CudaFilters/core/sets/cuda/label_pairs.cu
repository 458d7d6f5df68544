#include "core/base/cuda/launch.cuh"
#include "core/memory/buffer.h"
#include "core/sets/label_pairs.h"

// An open hash table. A pair of labels is too wide for one atomic operation, so a slot is claimed with the number of a
// voxel that has the pair, and keys are compared by reading that voxel.

namespace cudafilters::sets {
namespace {

constexpr std::int64_t kVoxelsPerThread = 32;
constexpr int kMostProbes = 64;

struct Slot {
  unsigned long long witness;  // The voxel's number plus one, or 0 while the slot is free.
  unsigned long long voxels;
  LabelPair labels;  // Only for the host to read.
};

struct CountRuns {
  LayerPair layers;
  Slot* slots;
  std::uint64_t slotMask;
  unsigned long long* overflowed;

  __device__ void operator()(std::int64_t thread) const {
    if (*static_cast<volatile unsigned long long*>(overflowed) == 0) {
      layers.ForEachRun(
          thread * kVoxelsPerThread, std::min(Product(layers.size), (thread + 1) * kVoxelsPerThread),
          [&](const LabelPair& pair, std::int64_t voxel, std::int64_t length) { Add(pair, voxel, length); });
    }
  }

  __device__ __noinline__ void Add(const LabelPair& pair, std::int64_t voxel, std::int64_t length) const {
    for (int probe = 0; probe < kMostProbes; ++probe) {
      Slot& slot = slots[(pair.Hash() + probe) & slotMask];
      unsigned long long witness = *static_cast<volatile unsigned long long*>(&slot.witness);
      if (witness == 0) {
        witness = atomicCAS(&slot.witness, 0, voxel + 1);
      }
      if (witness == 0) {
        slot.labels = pair;
      }
      if (witness == 0 || layers.At(IndexAt(witness - 1, layers.size)) == pair) {
        atomicAdd(&slot.voxels, length);
        return;
      }
    }
    *overflowed = 1;
  }
};

}  // namespace

std::vector<PairCount> CountLabelPairs(const Cuda& cuda, const LayerPair& layers) {
  for (std::size_t size = 1024;; size *= 8) {
    Buffer<Slot> slots(cuda, size + 1);  // The last one's count says whether the table overflowed.
    slots.Zero();
    ForEach(cuda, DivideUp(Product(layers.size), kVoxelsPerThread),
            CountRuns{layers, slots.data(), size - 1, &slots.data()[size].voxels});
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
