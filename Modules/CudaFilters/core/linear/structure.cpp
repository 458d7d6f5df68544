#include "core/linear/structure.h"

namespace cudafilters {
namespace {

bool IsMirrored(const Scene& scene, const Candidate& candidate) {
  return Determinant(candidate.pose.linear) * Determinant(scene.start.linear) < 0;
}

// Keeps the best `count` that differ from each other, the start's best descendant, and the best mirror image.
void KeepBestStructures(const Scene& scene, std::size_t level, int count, std::vector<Candidate>& candidates) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Candidate& a, const Candidate& b) { return a.structure > b.structure; });
  std::vector<Candidate> kept;
  bool hasStart = false;
  int mirrors = level == 0 ? 2 : 1;
  for (Candidate& candidate : candidates) {
    const auto same = std::find_if(kept.begin(), kept.end(), [&](const Candidate& other) {
      return scene.Distance(candidate.pose, other.pose) < scene.levels[level].cell &&
             IsMirrored(scene, other) == IsMirrored(scene, candidate);
    });
    const bool fromStart = candidate.fromStart;
    if (same != kept.end()) {
      same->fromStart |= fromStart;
    } else if (IsMirrored(scene, candidate) ? mirrors-- > 0 : count-- > 0 || (fromStart && !hasStart)) {
      kept.push_back(std::move(candidate));
    }
    hasStart |= fromStart;
  }
  candidates = std::move(kept);
}

std::vector<Candidate> FirstEntrants(const Scene& scene, const Entrants& entrants, double apart) {
  std::vector<Candidate> candidates = entrants.rigid;
  candidates.push_back({scene.start, true});
  candidates.push_back({{scene.start.linear, {}}});
  for (int axis = 0; axis < (scene.planar ? 2 : 3); ++axis) {
    const Vec3 unit = Mat3{}[axis];
    const Affine mirror{Mat3{} - 2 * Outer(unit, unit), {}};
    for (const Affine& pose : {Affine{scene.start.linear, apart * unit}, Affine{scene.start.linear, -apart * unit},
                               Affine{scene.start.linear, {}} * mirror, entrants.finalists.front().pose * mirror}) {
      candidates.push_back({pose});
    }
  }
  return candidates;
}

}  // namespace

const Candidate& StructureRanking::FromStart() const {
  return *std::find_if(poses.begin(), poses.end(), [](const Candidate& pose) { return pose.fromStart; });
}

StructureRanking RankByStructure(const Executor& executor, const Scene& scene, TransformModel model, Metric metric,
                                 const Entrants& entrants, const LinearConstants& constants) {
  const auto play = [&](std::size_t level, TransformModel freedom, int survivors, std::vector<Candidate>& players) {
    const double iterations = level == Scene::kJudgedLevel ? constants.lastIterations : constants.iterations;
    Refine(executor, scene, {level, freedom, metric, static_cast<int>(iterations), constants.tolerance}, players);
    KeepBestStructures(scene, level, survivors, players);
  };
  const auto add = [](std::vector<Candidate>& to, const std::vector<Candidate>& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  const auto bestProper = [&](const std::vector<Candidate>& players) {
    return *std::find_if_not(players.begin(), players.end(),
                             [&](const Candidate& pose) { return IsMirrored(scene, pose); });
  };
  StructureRanking ranking;
  const TransformModel rigid = std::min(model, TransformModel::Rigid);
  std::vector<Candidate> candidates = FirstEntrants(scene, entrants, constants.apart);
  play(0, rigid, 5, candidates);
  // The coarsest level can carry a right start away.
  candidates.push_back({scene.start, true});
  if (model == rigid) {
    add(candidates, entrants.finalists);
    play(1, model, 2, candidates);
    if (model == TransformModel::Rigid) {
      constexpr double kPromising = 1.1;
      std::vector<Candidate> freed{bestProper(candidates)};
      play(1, TransformModel::Affine, 1, freed);
      if (freed.front().structure > kPromising * bestProper(candidates).structure) {
        play(Scene::kJudgedLevel, TransformModel::Affine, 1, freed);
        ranking.scaled = freed.front();
      }
    }
  } else {
    // Coarse levels would stretch a stripped brain over a head, so the best rigid pose is freed only on the last.
    std::vector<Candidate> stiff = candidates;
    play(1, rigid, 1, stiff);
    play(0, model, 3, candidates);
    add(candidates, stiff);
    add(candidates, entrants.finalists);
    play(1, model, 3, candidates);
    candidates.push_back(bestProper(stiff));
    ranking.rigid = candidates.back().pose;
  }
  play(Scene::kJudgedLevel, model, 4, candidates);

  for (Candidate& candidate : candidates) {
    if (IsMirrored(scene, candidate)) {
      ranking.mirrored = candidate;
    } else {
      ranking.poses.push_back(candidate);
    }
  }
  ranking.rigid = model == rigid ? ranking.poses.front().pose : ranking.rigid;
  return ranking;
}

}  // namespace cudafilters
