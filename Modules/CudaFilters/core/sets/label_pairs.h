#pragma once

#include <algorithm>
#include <vector>

#include "core/base/executor.h"
#include "core/image/image_view.h"
#include "core/sets/words.h"

namespace cudafilters::sets {

/// Throws unless `value`, which `WholeAt` read from `map`, is a label.
inline void RequireLabel(std::int64_t value, const char* role, const ImageView& map) {
  if (value == kNotWhole) {
    throw InputError(Describe(role, map) + " holds a value that is not a whole number under 2^63; give labels, and " +
                     "resample them with the interpolation 'label'.");
  }
}

/// For each voxel.
struct ReadLabels {
  Pixels from;
  Index3 size;
  std::int64_t* to;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    to[Offset(index, DenseStrides(size))] = WholeAt(from.data, from.type, Offset(index, from.strides));
  }
};

struct LabelPair {
  std::int64_t first;
  std::int64_t second;

  CUDAFILTERS_HD bool operator==(const LabelPair& other) const {
    return first == other.first && second == other.second;
  }
  bool operator<(const LabelPair& other) const {
    return first != other.first ? first < other.first : second < other.second;
  }

  CUDAFILTERS_HD std::uint64_t Hash() const {
    const auto mix = [](std::uint64_t bits) { return (bits ^ (bits >> 32U)) * 0x9E3779B97F4A7C15ULL; };
    const std::uint64_t bits = mix(mix(mix(first) + second));
    return bits ^ (bits >> 32U);
  }
};

struct PairCount {
  LabelPair labels;
  std::uint64_t voxels;
};

/// One layer of each of two label maps. A value that is no label reads as `kNotWhole`.
struct LayerPair {
  Pixels first;
  Pixels second;
  Index3 size;

  CUDAFILTERS_HD LabelPair At(const Index3& index) const {
    return {WholeAt(first.data, first.type, Offset(index, first.strides)),
            WholeAt(second.data, second.type, Offset(index, second.strides))};
  }

  /// Cuts the voxels from `begin` up to `end`, x fastest, into runs of one pair, and calls `add(pair, voxel, length)`
  /// for each. Labels come in patches, so this saves most of the counting. Runs of two zeros are skipped.
  template <class Add>
  CUDAFILTERS_HD void ForEachRun(std::int64_t begin, std::int64_t end, const Add& add) const {
    LabelPair run{};
    std::int64_t runStart = begin;
    const auto close = [&](std::int64_t voxel) {
      if (run.first != 0 || run.second != 0) {
        add(run, runStart, voxel - runStart);
      }
      runStart = voxel;
    };
    for (std::int64_t voxel = begin; voxel < end;) {
      for (Index3 index = IndexAt(voxel, size); index[0] < size[0] && voxel < end; ++index[0], ++voxel) {
        if (const LabelPair pair = At(index); !(pair == run)) {
          close(voxel);
          run = pair;
        }
      }
    }
    close(end);
  }
};

/// The voxels of each pair but (0, 0), in no set order. A pair may be listed more than once.
std::vector<PairCount> CountLabelPairs(const Host& host, const LayerPair& layers);
std::vector<PairCount> CountLabelPairs(const Cuda& cuda, const LayerPair& layers);

}  // namespace cudafilters::sets
