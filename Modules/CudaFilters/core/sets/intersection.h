#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/sets/measure.h"
#include "core/sets/sets.h"

// The sizes of the intersections of every set of `first` with every set of `second`, or without `second` of `first`
// itself. The matrix has a row for each set of `first`. Counts are exact, whatever the method and the back end.

namespace cudafilters {

/// `Dense` multiplies rows of bits, `Sparse` walks an inverted index, and `Auto` asks a fixed cost model.
enum class IntersectionMethod { Auto, Dense, Sparse };
inline std::vector<std::string> NamesOf(IntersectionMethod /*tag*/) {
  return {"auto", "dense", "sparse"};
}

struct IntersectionSettings {
  SetMeasure measure = SetMeasure::Count;  ///< What a matrix holds, and what matches are judged by.
  IntersectionMethod method = IntersectionMethod::Auto;
  bool tensorCores = true;     ///< False keeps the dense method on `popc`, even where 1-bit tensor cores are native.
  std::int64_t blockSide = 0;  ///< A block has at most its square of counts, or else one row. 0 chooses.
};

/// What a call learnt on the way, and how it ran.
struct IntersectionSummary {
  std::vector<std::uint32_t> firstSizes;  ///< Distinct elements in each set.
  std::vector<std::uint32_t> secondSizes;
  IntersectionMethod method = IntersectionMethod::Auto;
  bool tensorCores = false;
  Backend backend = Backend::Auto;
  std::string device;
};

/// Fills a 2D image, in host or device memory, whose pixel (x, y) is for set y of `first` and set x of `second`.
/// Counts as `std::uint32_t` are fastest; a narrower type clamps them. Dice and Jaccard need `float` or `double`.
IntersectionSummary ComputeIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                         const MutableImageView& matrix, const IntersectionSettings& settings = {},
                                         const Context& context = {});

/// A rectangle of the matrix.
struct CountBlock {
  std::int64_t firstRow;
  std::int64_t firstColumn;
  std::int64_t rows;
  std::int64_t columns;
  const std::uint32_t* counts;  ///< Row by row, without gaps.
};

/// Hands `receive` blocks that cover the matrix once, each in host memory that lasts until it returns. They hold
/// counts, whatever the measure.
IntersectionSummary StreamIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                        const std::function<void(const CountBlock&)>& receive,
                                        const IntersectionSettings& settings = {}, const Context& context = {});

/// Streams the matrix to an NRRD file, counts as `std::uint32_t` and the other measures as `float`. It refuses at once
/// if the disk lacks the room, and removes the file if it fails later.
IntersectionSummary WriteIntersections(const SetsView& first, const std::optional<SetsView>& second,
                                       const std::filesystem::path& path, const IntersectionSettings& settings = {},
                                       const Context& context = {});

/// Which pairs to keep. Sets that share nothing never match, and no set matches itself.
struct MatchRule {
  double minimum = 0;                  ///< The lowest score that is kept.
  std::optional<std::int64_t> best{};  ///< Keep only so many for each set of `first`. Ties go to the lower number.
  std::int64_t mostMatches = std::int64_t{1} << 27;  ///< More are an error, because they are held in memory.
};

struct SetMatch {
  std::int32_t first;
  std::int32_t second;
  std::uint32_t count;
};

struct SetMatches : IntersectionSummary {
  /// Ordered by `first`, and then from the best down. Without `best`, a collection against itself lists each pair once,
  /// the lower number first.
  std::vector<SetMatch> matches;

  double ScoreOf(const SetMatch& match, SetMeasure measure) const {
    return Score(measure, match.count, firstSizes[match.first], secondSizes[match.second]);
  }
};

/// Selects on the back end, block by block, so the matrix is never held or copied whole.
SetMatches FindMatches(const SetsView& first, const std::optional<SetsView>& second, const MatchRule& rule,
                       const IntersectionSettings& settings = {}, const Context& context = {});

}  // namespace cudafilters
