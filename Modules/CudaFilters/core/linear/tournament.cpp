#include "core/linear/tournament.h"

#include "core/linear/peak.h"

namespace cudafilters {
namespace {

struct Round {
  std::size_t level;
  TransformModel freest;
  int iterations;
  double tolerance;
  std::size_t survivors;
};

constexpr std::array<Round, 4> kRounds{{
    {0, TransformModel::Rigid, 18, 0.03, 96},
    {0, TransformModel::Similarity, 24, 0.01, 32},
    {1, TransformModel::Affine, 30, 0.01, 8},
    {Scene::kJudgedLevel, TransformModel::Affine, 36, 0.01, 8},
}};

// Keeps the first candidate, and the best of the others that have not run into a better one or into the first.
void Prune(const Scene& scene, const Round& round, Effort effort, std::vector<Candidate>& candidates) {
  std::stable_sort(candidates.begin() + 1, candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.score > b.score; });
  const std::size_t survivors = round.survivors * (effort == Effort::Thorough && round.level == 0 ? 4 : 1);
  std::vector<Candidate> kept;
  for (Candidate& candidate : candidates) {
    const auto same = [&](const Candidate& other) {
      return scene.Distance(candidate.pose, other.pose) < scene.levels[round.level].cell &&
             other.score >= 0.98 * candidate.score;
    };
    if (kept.size() < survivors && std::none_of(kept.begin(), kept.end(), same)) {
      kept.push_back(std::move(candidate));
    }
  }
  candidates = std::move(kept);
}

}  // namespace

std::vector<Candidate> RunTournament(const Executor& executor, const Scene& scene, TransformModel model, Metric metric,
                                     Effort effort) {
  std::vector<Candidate> candidates{{scene.start, true}};
  for (const Affine& pose : SearchPoses(executor, scene, model, effort)) {
    candidates.push_back({pose});
  }
  for (const Round& round : kRounds) {
    Refine(executor, scene, {round.level, std::min(model, round.freest), metric, round.iterations, round.tolerance},
           candidates);
    if (round.level > 0) {
      MeasurePeaks(executor, scene, scene.levels[round.level], model, candidates);
    } else {
      Score(executor, scene.levels[round.level], candidates);
    }
    Prune(scene, round, effort, candidates);
  }
  return candidates;
}

const Candidate& Winner(const Scene& scene, const std::vector<Candidate>& finalists) {
  constexpr double kClearlyBetter = 1.15;
  const Candidate& start = finalists.front();
  // A start that had to travel far was no evidence of where the answer lies.
  const bool informative = scene.Distance(start.pose, scene.start) < 2 * scene.levels.front().cell;
  return finalists.size() > 1 && finalists[1].score > (informative ? kClearlyBetter : 1) * start.score ? finalists[1]
                                                                                                       : start;
}

}  // namespace cudafilters
