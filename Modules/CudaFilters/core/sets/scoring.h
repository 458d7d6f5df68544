#pragma once

#include "core/sets/intersection.h"

// Functors that turn a block of counts into scores, or pick matches from it.

namespace cudafilters::sets {

struct Candidate {
  double score;
  std::int32_t set;
  std::uint32_t count;

  /// A total order, so what is kept does not depend on the order of arrival. Any match beats a candidate of zeros.
  CUDAFILTERS_HD bool Beats(const Candidate& other) const {
    return score > other.score || (score == other.score && set < other.set);
  }
};

struct ScoredBlock {
  CountBlock block;
  SetMeasure measure;
  const std::uint32_t* firstSizes;
  const std::uint32_t* secondSizes;

  /// `row` and `column` count from the block's corner.
  CUDAFILTERS_HD Candidate At(std::int64_t row, std::int64_t column) const {
    const std::uint32_t count = block.counts[row * block.columns + column];
    const std::int64_t set = block.firstColumn + column;
    return {Score(measure, count, firstSizes[block.firstRow + row], secondSizes[set]), static_cast<std::int32_t>(set),
            count};
  }
};

/// For each cell of the block.
struct StoreScores {
  ScoredBlock scores;
  MutablePixels to;  ///< Starts at the block's corner.

  CUDAFILTERS_HD void operator()(const Index3& cell) const { to.Store(cell, scores.At(cell[1], cell[0]).score); }
};

/// For each row of the block. It runs twice: to count what each member of the team finds, and then to store that at the
/// member's offset.
struct CollectMatches {
  static constexpr int kLargestTeam = 32;

  ScoredBlock scores;
  double minimum;
  bool aboveDiagonal;
  std::uint32_t* found;
  const std::int64_t* offsets = nullptr;
  SetMatch* matches = nullptr;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t row) const {
    static_assert(Team::size <= kLargestTeam);
    const std::int64_t member = row * kLargestTeam + team.rank;
    if (offsets != nullptr && found[member] == 0) {
      return;
    }
    const auto set = static_cast<std::int32_t>(scores.block.firstRow + row);
    const std::int64_t begin = aboveDiagonal ? std::max<std::int64_t>(set + 1 - scores.block.firstColumn, 0) : 0;
    std::uint32_t count = 0;
    for (std::int64_t column = begin + team.rank; column < scores.block.columns; column += team.size) {
      if (const Candidate candidate = scores.At(row, column); candidate.count > 0 && candidate.score >= minimum) {
        if (offsets != nullptr) {
          matches[offsets[member] + count] = {set, candidate.set, candidate.count};
        }
        ++count;
      }
    }
    found[member] = count;
  }
};

/// For each row of the block. Every set has a heap of `best` candidates, with the worst on top, that starts as zeros
/// and lasts from block to block.
struct KeepBest {
  ScoredBlock scores;
  double minimum;
  bool skipDiagonal;
  std::int64_t best;
  Candidate* heaps;

  template <class Team>
  CUDAFILTERS_HD void operator()(const Team& team, std::int64_t row) const {
    const std::int64_t set = scores.block.firstRow + row;
    Candidate* const heap = heaps + set * best;
    Candidate worst = heap[0];
    for (std::int64_t first = 0; first < scores.block.columns; first += team.size) {
      const std::int64_t column = first + team.rank;
      const Candidate candidate = column < scores.block.columns ? scores.At(row, column) : Candidate{};
      const bool wanted = candidate.count > 0 && candidate.score >= minimum && candidate.Beats(worst) &&
                          !(skipDiagonal && candidate.set == set);
      if (team.Sum(wanted ? 1 : 0) == 0) {
        continue;
      }
      for (int turn = 0; turn < team.size; ++turn) {
        if (turn == team.rank && wanted && candidate.Beats(heap[0])) {
          ReplaceWorst(heap, candidate);
        }
        team.Sync();
      }
      worst = heap[0];
      team.Sync();
    }
  }

  CUDAFILTERS_HD void ReplaceWorst(Candidate* heap, const Candidate& candidate) const {
    std::int64_t hole = 0;
    for (std::int64_t child = 1; child < best; child = 2 * hole + 1) {
      child += child + 1 < best && heap[child].Beats(heap[child + 1]) ? 1 : 0;
      if (!candidate.Beats(heap[child])) {
        break;
      }
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = candidate;
  }
};

}  // namespace cudafilters::sets
