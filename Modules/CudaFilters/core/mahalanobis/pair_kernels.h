#pragma once

#include "core/mahalanobis/kernels.h"

// Between whitened samples the distance is Euclidean. The fast form with dot products would lose every digit of a small
// distance, so those are always summed from differences.

namespace cudafilters::mahalanobis {

/// Where the distance between sample `across` of one block and sample `down` of another goes.
struct PairOutput {
  CUDAFILTERS_HD void Store(std::int64_t across, std::int64_t down, double square) const {
    const std::int64_t offset = across * pixels.strides[0] + down * pixels.strides[1];
    const double value = squared ? square : RootOrNaN(square);
    if (pixels.type == PixelType::Float32) {
      static_cast<float*>(pixels.data)[offset] = static_cast<float>(value);
    } else {
      static_cast<double*>(pixels.data)[offset] = value;
    }
  }

  MutablePixels pixels;
  bool squared;
};

void StorePairs(const Host& host, const Block& across, const Block& down, const PairOutput& output);
void StorePairs(const Cuda& cuda, const Block& across, const Block& down, const PairOutput& output);

/// The nearest so far, in order of squared distance and then of index.
struct Shortlist {
  CUDAFILTERS_HD Shortlist(MahalanobisNeighbour* storage, int length) : entries(storage), count(length) {
    for (int i = 0; i < count; ++i) {
      entries[i] = {worst, -1};
    }
  }

  CUDAFILTERS_HD void Offer(double square, std::int64_t index) {
    const auto precedes = [&](const MahalanobisNeighbour& entry) {
      return square < entry.distance || (square == entry.distance && index < entry.index);
    };
    if (square <= worst && precedes(entries[count - 1])) {
      int place = count - 1;
      for (; place > 0 && precedes(entries[place - 1]); --place) {
        entries[place] = entries[place - 1];
      }
      entries[place] = {square, index};
      worst = entries[count - 1].distance;
    }
  }

  MahalanobisNeighbour* entries;
  int count;
  double worst = std::numeric_limits<double>::infinity();
};

/// A few queries could not fill a GPU, so the references are cut into `parts`, with a shortlist for each.
struct Search {
  std::int64_t queries;
  std::int64_t references;
  std::int64_t parts;
  int count;
  MahalanobisNeighbour* lists;  ///< By part, and then by query.
};

/// Fills the shortlists without storing the squares. The number of parts is a multiple of `kListsPerTile`.
void SearchByTiles(const Cuda& cuda, const Block& queries, const Block& references, const Search& search);
constexpr int kListsPerTile = 2;

/// Fills the shortlists. `kSize` is the blocks' stride, or 0 if `references` holds the squares already, a row for each.
template <int kSize>
struct SearchPart {
  CUDAFILTERS_HD void operator()(std::int64_t task) const {
    const std::int64_t query = task % search.queries;
    const std::int64_t length = DivideUp(search.references, search.parts);
    const std::int64_t first = task / search.queries * length;
    const std::int64_t end = std::min(first + length, search.references);
    Shortlist list(search.lists + task * search.count, search.count);
    std::array<double, kSize + 1> x{};
    for (int k = 0; k < kSize; ++k) {
      x[k] = queries[query * kSize + k];
    }
    for (std::int64_t reference = first; reference < end; ++reference) {
      double square = kSize == 0 ? references[reference * search.queries + query] : 0;
      for (int k = 0; k < kSize; ++k) {
        const double difference = x[k] - references[reference * kSize + k];
        square += difference * difference;
      }
      list.Offer(square, reference);
    }
  }

  Search search;
  const double* queries;
  const double* references;
};

struct MergeParts {
  CUDAFILTERS_HD void operator()(std::int64_t query) const {
    Shortlist list(nearest + query * search.count, search.count);
    for (std::int64_t part = 0; part < search.parts; ++part) {
      const MahalanobisNeighbour* found = search.lists + (part * search.queries + query) * search.count;
      for (int i = 0; i < search.count; ++i) {
        list.Offer(found[i].distance, found[i].index);
      }
    }
    for (int i = 0; i < search.count; ++i) {
      list.entries[i].distance = RootOrNaN(list.entries[i].distance);
    }
  }

  Search search;
  MahalanobisNeighbour* nearest;
};

}  // namespace cudafilters::mahalanobis
