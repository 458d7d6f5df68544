#pragma once

#include "core/base/quasi_random.h"
#include "core/histogram/parzen.h"

namespace cudafilters {

/// A set of poses that spreads evenly over some rotations, and over a box of places for the probe's centre.
struct PoseFamily {
  enum class Turns { None, AboutZ, Any };

  Turns turns;
  Mat3 base;     ///< The turns follow this.
  Affine reach;  ///< Maps the cube from -1 to 1 onto the box.
  int poses;
  int kept;  ///< How many of the best go on to be refined.

  CUDAFILTERS_HD Affine At(int index) const {
    Mat3 turn;
    if (turns == Turns::AboutZ) {
      turn = Rotation({{0, 0, 1}}, 2 * kPi * index / poses);
    } else if (turns == Turns::Any) {
      turn = EvenRotation(index, poses);
    }
    return {turn * base, reach(EvenPoint(index))};
  }
};

struct PlaceFamily {
  PoseFamily family;
  Affine frameToIndex;
  Placement* placements;

  CUDAFILTERS_HD void operator()(std::int64_t index) const {
    placements[index] = Placement(frameToIndex * family.At(static_cast<int>(index)));
  }
};

/// Ranks poses whose overlaps differ. Mutual information is reduced by what `points` independent pairs show by chance
/// in a histogram of `bins` a side, and weighted by the share of the samples that overlap.
template <class Real>
CUDAFILTERS_HD Real OverlapScore(Real information, Real points, Real samples, int bins) {
  if (points < 1) {
    return 0;
  }
  const Real chance = static_cast<Real>((bins - 1) * (bins - 1)) / (2 * points);
  return std::max<Real>(information - chance, 0) * std::sqrt(points / samples);
}

/// The quick score of the search: `OverlapScore` from a small histogram without a Parzen window.
struct PoseScorer {
  static constexpr int kBins = 6;
  static constexpr int kCells = kBins * kBins;

  PoseScorer(const IntensityRange& own, const IntensityRange& other)
      : rows(own, kBins + 4), columns(other, kBins + 4) {}

  /// `kCells` for a sample that is not valid.
  CUDAFILTERS_HD int CellOf(float own, float other) const {
    const int cell = (rows.Locate(own).bin - 2) * kBins + columns.Locate(other).bin - 2;
    return std::isnan(other) ? kCells : cell;
  }

  template <class Team>
  CUDAFILTERS_HD static float Score(const Team& team, const int* counts, std::int64_t samples) {
    const auto nLogN = [](int n) { return n > 1 ? static_cast<float>(n) * std::log(static_cast<float>(n)) : 0; };
    float sum = 0;
    for (int cell = team.rank; cell < kCells; cell += team.size) {
      sum += nLogN(counts[cell]);
    }
    for (int line = team.rank; line < kBins; line += team.size) {
      int row = 0;
      int column = 0;
      for (int i = 0; i < kBins; ++i) {
        row += counts[line * kBins + i];
        column += counts[i * kBins + line];
      }
      sum -= nLogN(row) + nLogN(column);
    }
    const int points = static_cast<int>(samples) - counts[kCells];
    const float information =
        (static_cast<float>(team.Sum(sum)) + nLogN(points)) / static_cast<float>(std::max(points, 1));
    return OverlapScore(information, static_cast<float>(points), static_cast<float>(samples), kBins);
  }

  ParzenAxis rows;
  ParzenAxis columns;
};

void ScorePoses(const Host& host, const Comparison& comparison, const PoseScorer& scorer, float* scores);
void ScorePoses(const Cuda& cuda, const Comparison& comparison, const PoseScorer& scorer, float* scores);

}  // namespace cudafilters
