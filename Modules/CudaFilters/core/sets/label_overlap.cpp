#include "core/sets/label_overlap.h"

#include "core/image/backend_choice.h"
#include "core/image/resident_image.h"
#include "core/sets/label_pairs.h"
#include "core/sets/slabs.h"

namespace cudafilters {
namespace {

using sets::PairCount;

Pixels LayerOf(Pixels pixels, int layer) {
  pixels.data = static_cast<const std::byte*>(pixels.data) + layer * SizeOf(pixels.type);
  return pixels;
}

// Leaves each pair once, in order.
void Consolidate(std::vector<PairCount>& counts) {
  std::sort(counts.begin(), counts.end(), [](const PairCount& a, const PairCount& b) { return a.labels < b.labels; });
  std::size_t kept = 0;
  for (const PairCount& count : counts) {
    if (kept > 0 && counts[kept - 1].labels == count.labels) {
      counts[kept - 1].voxels += count.voxels;
    } else {
      counts[kept++] = count;
    }
  }
  counts.resize(kept);
}

// The pairs of each layer of `first` with each layer of `second`, in that order.
std::vector<std::vector<PairCount>> CountLayers(const Executor& executor, const ImageView& first,
                                                const ImageView& second) {
  const int secondLayers = second.pixels.components;
  std::vector<std::vector<PairCount>> tables(static_cast<std::size_t>(first.pixels.components) * secondLayers);
  const int axis = first.geometry.size[2] > 1 ? 2 : 1;
  const std::int64_t length = first.geometry.size[axis];
  const std::int64_t depth = sets::SlabDepth(executor, axis, {first, second});
  const auto steps = static_cast<double>(DivideUp(length, depth) * static_cast<std::int64_t>(tables.size()));
  double done = 0;
  for (std::int64_t at = 0; at < length; at += depth) {
    const ResidentImage a(executor, sets::Slab(first, axis, at, depth), "The first label map");
    const ResidentImage b(executor, sets::Slab(second, axis, at, depth), "The second label map");
    for (int table = 0; table < static_cast<int>(tables.size()); ++table) {
      executor.Progress(done++ / steps, "Counting the labels");
      const sets::LayerPair layers{LayerOf(a.pixels(), table / secondLayers), LayerOf(b.pixels(), table % secondLayers),
                                   a.geometry().size};
      for (const PairCount& count : executor.Dispatch([&](const auto& on) { return CountLabelPairs(on, layers); })) {
        sets::RequireLabel(count.labels.first, "The first label map", first);
        sets::RequireLabel(count.labels.second, "The second label map", second);
        tables[table].push_back(count);
      }
    }
  }
  for (std::vector<PairCount>& table : tables) {
    std::uint64_t background = first.geometry.Voxels();
    for (const PairCount& count : table) {
      background -= count.voxels;
    }
    if (background > 0) {
      table.push_back({{0, 0}, background});
    }
    Consolidate(table);
  }
  return tables;
}

// Any table that a layer is in holds all of its voxels.
void AppendRegions(std::vector<PairCount> table, std::int64_t sets::LabelPair::*side, int layer,
                   std::vector<LabelRegion>& regions) {
  for (PairCount& count : table) {
    count.labels = {count.labels.*side, 0};
  }
  Consolidate(table);
  for (const PairCount& count : table) {
    regions.push_back({layer, count.labels.first, count.voxels});
  }
}

// The place of a region, or the number of regions if it is absent.
std::size_t Find(const std::vector<LabelRegion>& regions, int layer, std::int64_t label) {
  const auto found = std::partition_point(regions.begin(), regions.end(), [&](const LabelRegion& region) {
    return std::pair(region.layer, region.label) < std::pair(layer, label);
  });
  const bool present = found != regions.end() && found->layer == layer && found->label == label;
  return present ? found - regions.begin() : regions.size();
}

bool Precedes(const RegionPair& a, const RegionPair& b) {
  return std::pair(a.first, a.second) < std::pair(b.first, b.second);
}

double Ratio(double part, double whole) {
  return whole == 0 ? 0 : part / whole;
}

}  // namespace

LabelOverlap ComputeLabelOverlap(const ImageView& first, const ImageView& second, const Context& context) {
  Validate(first.geometry, Describe("The first label map", first));
  Validate(second.geometry, Describe("The second label map", second));
  if (std::min(first.pixels.components, second.pixels.components) < 1) {
    throw InputError("A label map has no layers; give each at least one.");
  }
  if (first.geometry.size != second.geometry.size) {
    throw InputError(Describe("The second label map", second) +
                     " has another size than the first; resample it to the first one's grid.");
  }
  const Executor executor(
      Settle(context, JobCost{4e-9 * ValuesIn(first) * second.pixels.components}.With(first).With(second)));
  const std::vector<std::vector<PairCount>> tables = CountLayers(executor, first, second);
  LabelOverlap overlap{
      {}, {}, {}, static_cast<std::uint64_t>(first.geometry.Voxels()), executor.backend(), executor.DeviceName()};
  const int secondLayers = second.pixels.components;
  for (int layer = 0; layer < first.pixels.components; ++layer) {
    AppendRegions(tables[static_cast<std::size_t>(layer) * secondLayers], &sets::LabelPair::first, layer,
                  overlap.first);
  }
  for (int layer = 0; layer < secondLayers; ++layer) {
    AppendRegions(tables[layer], &sets::LabelPair::second, layer, overlap.second);
  }
  for (int table = 0; table < static_cast<int>(tables.size()); ++table) {
    for (const PairCount& count : tables[table]) {
      overlap.pairs.push_back({Find(overlap.first, table / secondLayers, count.labels.first),
                               Find(overlap.second, table % secondLayers, count.labels.second), count.voxels});
    }
  }
  std::sort(overlap.pairs.begin(), overlap.pairs.end(), Precedes);
  executor.Progress(1, "Counting the labels");
  return overlap;
}

OverlapMeasures MeasureOverlap(const LabelOverlap& overlap, std::optional<std::int64_t> label) {
  double source = 0;
  double target = 0;
  double shared = 0;
  double outsideTarget = 0;
  const auto add = [&](std::int64_t value) {
    const RegionPair wanted{Find(overlap.first, 0, value), Find(overlap.second, 0, value), 0};
    const auto voxels = [](const std::vector<LabelRegion>& regions, std::size_t place) {
      return place < regions.size() ? static_cast<double>(regions[place].voxels) : 0;
    };
    const auto [pair, end] = std::equal_range(overlap.pairs.begin(), overlap.pairs.end(), wanted, Precedes);
    shared += pair != end ? static_cast<double>(pair->voxels) : 0;
    source += voxels(overlap.first, wanted.first);
    target += voxels(overlap.second, wanted.second);
    outsideTarget += static_cast<double>(overlap.voxels) - voxels(overlap.second, wanted.second);
  };
  for (const std::vector<LabelRegion>* regions : {&overlap.first, &overlap.second}) {
    if (!regions->empty() && regions->back().layer > 0) {
      throw InputError("Labels of layered maps cannot be paired by value; read the pairs of regions instead.");
    }
  }
  if (label) {
    add(*label);
  } else {
    for (const LabelRegion& region : overlap.first) {
      if (region.label != 0) {
        add(region.label);
      }
    }
    for (const LabelRegion& region : overlap.second) {
      if (region.label != 0 && Find(overlap.first, 0, region.label) == overlap.first.size()) {
        add(region.label);
      }
    }
  }
  return {Score(SetMeasure::Dice, shared, source, target),
          Score(SetMeasure::Jaccard, shared, source, target),
          Ratio(shared, target),
          Ratio(2 * (source - target), source + target),
          Ratio(target - shared, target),
          Ratio(source - shared, outsideTarget),
          Ratio(source - shared, source)};
}

}  // namespace cudafilters
