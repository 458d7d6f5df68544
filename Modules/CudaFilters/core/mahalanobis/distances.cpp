#include "core/base/launch.h"
#include "core/image/backend_choice.h"
#include "core/image/resident_image.h"
#include "core/mahalanobis/pair_kernels.h"
#include "core/mahalanobis/whitening.h"

namespace cudafilters {
namespace {

using mahalanobis::Algebra;
using mahalanobis::Block;
using mahalanobis::Whitening;

constexpr const char* kQuery = "The query";
constexpr const char* kReference = "The reference";

// Two whitened sets. They are centred on the references, so that their differences keep their digits.
class WhitenedSets {
 public:
  WhitenedSets(const Executor& executor, const ImageView& queries, const ImageView& references,
               const Distribution& metric)
      : executor_(executor),
        whitening_(executor, metric, Centre(executor, queries, references), queries, kQuery),
        queries_(whitening_.Apply(queries, kQuery)),
        references_(whitening_.Apply(references, kReference)),
        queryCount_(queries.geometry.Voxels()),
        referenceCount_(references.geometry.Voxels()) {}

  Block References() const { return whitening_.Part(references_, 0, referenceCount_); }

  // Calls `visit(first, queries)` on batches that are short enough to cancel, and that need `bytes` for each query.
  template <class Visit>
  void ForEachBatch(std::size_t bytes, const char* stage, const Visit& visit) const {
    const bool cuda = executor_.backend() == Backend::Cuda;
    const std::int64_t mostTerms = std::int64_t{1} << (cuda ? 38 : 31);
    constexpr std::size_t kMostBytes = std::size_t{1} << 29;
    std::int64_t length = std::min(queryCount_, DivideUp(mostTerms, referenceCount_ * References().stride));
    while (length > 1 && (length * bytes > kMostBytes || !Fits(executor_, 2 * length * bytes))) {
      length = DivideUp(length, 2);
    }
    for (std::int64_t first = 0; first < queryCount_; first += length) {
      executor_.Progress(static_cast<double>(first) / static_cast<double>(queryCount_), stage);
      visit(first, whitening_.Part(queries_, first, std::min(length, queryCount_ - first)));
    }
    executor_.Progress(1, stage);
  }

 private:
  static std::vector<double> Centre(const Executor& executor, const ImageView& queries, const ImageView& references) {
    mahalanobis::RequireSamples(queries, kQuery);
    mahalanobis::RequireSamples(references, kReference);
    if (queries.pixels.components != references.pixels.components) {
      throw InputError(Concat(Describe(kQuery, queries), " has ", queries.pixels.components, " dimensions, but ",
                              Describe("the reference", references), " has ", references.pixels.components,
                              "; give both the same dimensions."));
    }
    return mahalanobis::MeanOf(executor, references, kReference);
  }

  const Executor& executor_;
  Whitening whitening_;
  Buffer<double> queries_;
  Buffer<double> references_;
  std::int64_t queryCount_;
  std::int64_t referenceCount_;
};

// The result does not depend on this choice.
std::int64_t SearchParts(const Executor& executor, std::int64_t queries, std::int64_t references, int count) {
  const std::int64_t tasks = executor.backend() == Backend::Cuda ? 1 << 20 : 1 << 12;
  const auto balanced = static_cast<std::int64_t>(std::sqrt(references / count));  // Against the merge's length.
  return std::max<std::int64_t>(std::min({tasks / (queries * count), balanced, references / 256}), 1);
}

// Long lists take more time than the distances, and that way has several for each query.
bool SearchesByTiles(const Executor& executor, int dimension, int count) {
  return executor.backend() == Backend::Cuda && dimension > mahalanobis::kFewDimensions && count <= 16;
}

void SearchBatch(const Executor& executor, const Block& queries, const Block& references, int count,
                 MahalanobisNeighbour* results) {
  const bool byTiles = SearchesByTiles(executor, queries.dimension, count);
  const std::int64_t multiple = byTiles ? mahalanobis::kListsPerTile : 1;
  const std::int64_t parts =
      DivideUp(SearchParts(executor, queries.count, references.count, count), multiple) * multiple;
  Buffer<MahalanobisNeighbour> lists(executor, parts * queries.count * count);
  const mahalanobis::Search search{queries.count, references.count, parts, count, lists.data()};
  if (queries.dimension <= mahalanobis::kFewDimensions) {
    mahalanobis::WithFew(queries.dimension, [&](auto size) {
      ForEach(executor, parts * queries.count,
              mahalanobis::SearchPart<size>{search, queries.values, references.values});
    });
  } else if (byTiles) {
    executor.Dispatch([&](const auto& on) {
      if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
        SearchByTiles(on, queries, references, search);
      }
    });
  } else {
    Buffer<double> squares(executor, queries.count * references.count);
    const mahalanobis::PairOutput output{{squares.data(), PixelType::Float64, {1, queries.count, 0}}, true};
    executor.Dispatch([&](const auto& on) { StorePairs(on, queries, references, output); });
    ForEach(executor, parts * queries.count, mahalanobis::SearchPart<0>{search, nullptr, squares.data()});
  }
  Buffer<MahalanobisNeighbour> nearest(executor, queries.count * count);
  ForEach(executor, queries.count, mahalanobis::MergeParts{search, nearest.data()});
  nearest.CopyTo(results);
}

std::size_t StagedBytes(const MutableImageView& output) {
  return output.location == Location::Host ? SizeOf(output.pixels.type) : 0;
}

JobCost CostOfPairs(const ImageView& queries, const ImageView& references) {
  const double terms = ValuesIn(queries) * ValuesIn(references) / std::max(1, references.pixels.components);
  return Needing(Algebra::Whitening, queries, JobCost{1e-9 * terms, 5e-4}.With(queries).With(references));
}

}  // namespace

void MahalanobisDistances(const ImageView& samples, const Distribution& distribution, const MutableImageView& distances,
                          const Context& context) {
  mahalanobis::RequireSamples(samples, kQuery);
  if (distances.geometry.size != samples.geometry.size || distances.pixels.components != 1) {
    throw InputError("The output does not have one value for each sample; give a scalar image of their size.");
  }
  const double work = 1e-9 * ValuesIn(samples) * (5 + samples.pixels.components / 4.0);
  const JobCost cost = Needing(Algebra::Whitening, samples, JobCost{work, 5e-4}.With(samples).With(distances));
  const Executor executor(Settle(context, cost));
  const Whitening whitening(executor, distribution, distribution.mean, samples, kQuery);
  mahalanobis::ForEachSlab(executor, samples, StagedBytes(distances), {"distances", 0, 1},
                           [&](auto& first, auto& size) {
                             const ResidentImage input(executor, Crop(samples, first, size), kQuery);
                             const ResidentOutput output(executor, Crop(distances, first, size), "The output");
                             whitening.StoreDistances({{input.pixels(), size}}, {output.pixels(), size});
                             output.Deliver();
                           });
  executor.Progress(1, "distances");
}

void MahalanobisPairDistances(const ImageView& queries, const ImageView& references, const Distribution& metric,
                              const MutableImageView& distances, const Context& context) {
  const Index3 size{references.geometry.Voxels(), queries.geometry.Voxels(), 1};
  if (distances.geometry.size != size || distances.pixels.components != 1 ||
      (distances.pixels.type != PixelType::Float32 && distances.pixels.type != PixelType::Float64)) {
    throw InputError(Concat("The output cannot hold the pairs' distances; give a float or double image of ", size[0],
                            " by ", size[1], "."));
  }
  const Executor executor(Settle(context, CostOfPairs(queries, references).With(distances)));
  const WhitenedSets sets(executor, queries, references, metric);
  sets.ForEachBatch(size[0] * StagedBytes(distances), "pairs", [&](std::int64_t first, const Block& batch) {
    const ResidentOutput output(executor, Crop(distances, {0, first, 0}, {size[0], batch.count, 1}), "The output");
    executor.Dispatch([&](const auto& on) { StorePairs(on, sets.References(), batch, {output.pixels(), false}); });
    output.Deliver();
  });
}

std::vector<MahalanobisNeighbour> MahalanobisNeighbours(const ImageView& queries, const ImageView& references,
                                                        const Distribution& metric, int count, const Context& context) {
  const Executor executor(Settle(context, CostOfPairs(queries, references)));
  const WhitenedSets sets(executor, queries, references, metric);
  const Block all = sets.References();
  if (const std::int64_t most = std::min<std::int64_t>(all.count, kMostNeighbours); count < 1 || count > most) {
    throw InputError(Concat("The number of neighbours cannot be ", count, "; give from 1 to ", most, "."));
  }
  std::vector<MahalanobisNeighbour> nearest(queries.geometry.Voxels() * count);
  const std::size_t list = sizeof(MahalanobisNeighbour) * count;
  const std::size_t squares = all.dimension > mahalanobis::kFewDimensions ? all.count * sizeof(double) : 0;
  sets.ForEachBatch(
      2 * list + (SearchesByTiles(executor, all.dimension, count) ? mahalanobis::kListsPerTile * list : squares),
      "neighbours", [&](std::int64_t first, const Block& batch) {
        SearchBatch(executor, batch, all, count, &nearest[first * count]);
      });
  return nearest;
}

}  // namespace cudafilters
