#include "core/sets/label_pairs.h"

#include <unordered_map>

#include "core/base/host/parallel_for.h"

namespace cudafilters::sets {

std::vector<PairCount> CountLabelPairs(const Host& host, const LayerPair& layers) {
  constexpr std::int64_t kPerTask = std::int64_t{1} << 18;
  struct Hash {
    std::size_t operator()(const LabelPair& pair) const noexcept { return pair.Hash(); }
  };
  const std::int64_t voxels = Product(layers.size);
  std::vector<std::unordered_map<LabelPair, std::uint64_t, Hash>> tables(DivideUp(voxels, kPerTask));
  ParallelFor(host, DivideUp(voxels, kPerTask), [&](std::int64_t task) {
    layers.ForEachRun(
        task * kPerTask, std::min(voxels, (task + 1) * kPerTask),
        [&](const LabelPair& pair, std::int64_t /*voxel*/, std::int64_t length) { tables[task][pair] += length; });
  });
  std::vector<PairCount> counts;
  for (const auto& table : tables) {
    for (const auto& [pair, count] : table) {
      counts.push_back({pair, count});
    }
  }
  return counts;
}

}  // namespace cudafilters::sets
