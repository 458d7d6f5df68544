#include "core/base/launch.h"
#include "core/sets/cost_model.h"
#include "core/sets/count_matrix.h"

namespace cudafilters {
namespace {

using MatchesBySet = std::vector<std::vector<SetMatch>>;

void Validate(const MatchRule& rule, SetMeasure measure) {
  if (!(rule.minimum >= 0) || (measure != SetMeasure::Count && rule.minimum > 1)) {
    throw InputError(Concat("The minimum ", measure, " cannot be ", rule.minimum, "; give a number from 0",
                            measure == SetMeasure::Count ? " up." : " to 1."));
  }
  if (rule.best && *rule.best < 1) {
    throw InputError(Concat("The number of best matches cannot be ", *rule.best, "; give at least 1."));
  }
}

MatchesBySet AboveMinimum(const Executor& executor, sets::CountMatrix& matrix, const MatchRule& rule) {
  constexpr int kTeam = sets::CollectMatches::kLargestTeam;
  MatchesBySet bySet(matrix.rows());
  std::int64_t total = 0;
  matrix.ForEachBlock([&](const sets::ScoredBlock& scores) {
    const CountBlock& block = scores.block;
    if (matrix.IsSymmetric() && block.firstColumn + block.columns <= block.firstRow) {
      return;
    }
    Buffer<std::uint32_t> found(executor, block.rows * kTeam);
    found.Zero();
    sets::CollectMatches collect{scores, rule.minimum, matrix.IsSymmetric(), found.data()};
    ForEachTeam(executor, block.rows, collect);
    std::vector<std::int64_t> starts{0};
    for (const std::uint32_t count : found.ToVector()) {
      starts.push_back(starts.back() + count);
    }
    if (starts.back() == 0) {
      return;
    }
    if (total += starts.back(); total > rule.mostMatches) {
      throw InputError(Concat("More than ", rule.mostMatches,
                              " pairs match; raise the minimum, keep only each set's best, or take the whole matrix."));
    }
    const Buffer<std::int64_t> offsets(executor, starts);
    Buffer<SetMatch> matches(executor, starts.back());
    collect.offsets = offsets.data();
    collect.matches = matches.data();
    ForEachTeam(executor, block.rows, collect);
    const std::vector<SetMatch> all = matches.ToVector();
    ForEach(executor.host(), block.rows, [&](std::int64_t row) {
      std::vector<SetMatch>& own = bySet[block.firstRow + row];
      own.insert(own.end(), all.begin() + starts[row * kTeam], all.begin() + starts[(row + 1) * kTeam]);
    });
  });
  return bySet;
}

MatchesBySet Best(const Executor& executor, sets::CountMatrix& matrix, const MatchRule& rule) {
  const std::int64_t best = std::min(*rule.best, matrix.columns());
  if (matrix.rows() * best > rule.mostMatches) {
    throw InputError(Concat("The best ", best, " for each of ", matrix.rows(), " sets are more than ", rule.mostMatches,
                            " pairs; ask for fewer, or take the whole matrix."));
  }
  Buffer<sets::Candidate> heaps(executor, matrix.rows() * best);
  heaps.Zero();
  matrix.ForEachBlock([&](const sets::ScoredBlock& scores) {
    ForEachTeam(executor, scores.block.rows,
                sets::KeepBest{scores, rule.minimum, matrix.IsSymmetric(), best, heaps.data()});
  });
  const std::vector<sets::Candidate> kept = heaps.ToVector();
  MatchesBySet bySet(matrix.rows());
  ForEach(executor.host(), matrix.rows(), [&](std::int64_t set) {
    std::for_each_n(kept.begin() + set * best, best, [&](const sets::Candidate& candidate) {
      if (candidate.count > 0) {
        bySet[set].push_back({static_cast<std::int32_t>(set), candidate.set, candidate.count});
      }
    });
  });
  return bySet;
}

}  // namespace

SetMatches FindMatches(const SetsView& first, const std::optional<SetsView>& second, const MatchRule& rule,
                       const IntersectionSettings& settings, const Context& context) {
  Validate(rule, settings.measure);
  const Executor executor(Settle(context, sets::CostOf(first, second)));
  sets::CountMatrix matrix(executor, first, second, settings);
  MatchesBySet bySet = rule.best ? Best(executor, matrix, rule) : AboveMinimum(executor, matrix, rule);
  SetMatches result{matrix.Summary(), {}};
  const auto rank = [&](const SetMatch& match) {
    return sets::Candidate{result.ScoreOf(match, settings.measure), match.second, match.count};
  };
  ForEach(executor.host(), matrix.rows(), [&](std::int64_t set) {
    std::sort(bySet[set].begin(), bySet[set].end(),
              [&](const SetMatch& a, const SetMatch& b) { return rank(a).Beats(rank(b)); });
  });
  for (std::vector<SetMatch>& own : bySet) {
    result.matches.insert(result.matches.end(), own.begin(), own.end());
    own = std::vector<SetMatch>();
  }
  return result;
}

}  // namespace cudafilters
