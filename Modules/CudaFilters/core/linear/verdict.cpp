#include "core/linear/verdict.h"

#include <iomanip>

#include "core/base/eigenvalues.h"
#include "core/linear/peak.h"

namespace cudafilters {
namespace {

constexpr double kLeastOverlap = 0.25;
constexpr double kLeastSharedInformation = 0.02;
constexpr double kLeastMeanDrop = 0.07;
// Details that an affine map cannot line up blunt the peak.
constexpr double kLeastMeanDropToDeform = 0.04;
constexpr double kLeastDrop = 0.005;
constexpr double kClosestRival = 0.85;
constexpr double kMostDistortion = 1.6;
// Unrelated images reach 0.025, and PET with CT 0.045.
constexpr double kLeastRigidStructure = 0.07;
constexpr double kLeastStructure = 0.035;
constexpr double kClosestStructureRival = 0.7;
// How many times better a pose has to be to count against the result, and a mirrored or a scaled one.
constexpr double kClearlyBetterStructure = 1.3;
constexpr double kLeastScaleChange = 0.03;

// In cells of the coarsest level.
constexpr double kRivalDistance = 1;
// In RMS radii of the probe. A nearer pose is within the deformation's reach.
constexpr double kRivalDistanceToDeform = 0.35;

std::string Percent(double share) {
  return Concat(std::lround(100 * share), "%");
}

std::string BetterInDetail(double distance) {
  return Concat("a pose ", std::setprecision(3), distance, " mm away matches better in detail");
}

// The doubts that rest on mutual information.
void DoubtInformation(const Evidence& evidence, TransformModel model, std::vector<std::string>& doubts) {
  if (evidence.sharedInformation < kLeastSharedInformation) {
    doubts.emplace_back("the images share almost no information, so they may not show the same thing");
  }
  // A deformation takes up whatever small motion is left.
  if (evidence.leastDrop < -kLeastDrop && !Deforms(model)) {
    doubts.emplace_back("a small shift or turn improves the match");
  } else if (evidence.meanDrop < (Deforms(model) ? kLeastMeanDropToDeform : kLeastMeanDrop)) {
    doubts.emplace_back("the match hardly changes under small shifts and turns, so few details agree");
  } else if (evidence.leastDrop < kLeastDrop && !Deforms(model)) {
    doubts.emplace_back("the match does not change along one shift or turn, so the images do not fix the pose");
  }
  if (evidence.rivalRatio > kClosestRival) {
    doubts.push_back(Concat("a pose ", std::setprecision(3), evidence.rivalDistance, " mm away matches ",
                            evidence.rivalRatio > 1 ? "better" : "almost as well"));
  }
}

// The best of the poses beyond `reach` of the result: its score over the result's, and its physical distance.
std::pair<double, double> BestRival(const Scene& scene, const Candidate& result, double Candidate::*score, double reach,
                                    const std::vector<Candidate>& rivals) {
  std::pair<double, double> ratioAndDistance{0, 0};
  for (const Candidate& rival : rivals) {
    if (const double distance = scene.Distance(rival.pose, result.pose); distance > reach) {
      ratioAndDistance =
          std::max(ratioAndDistance, {rival.*score / std::max(result.*score, 1e-6), distance * scene.unit});
    }
  }
  return ratioAndDistance;
}

// Adds the doubts that rest on structure, and returns whether it confirms the result beyond those of mutual
// information.
bool JudgeStructure(const Scene& scene, Candidate result, TransformModel model, double reach,
                    const StructureRanking& ranking, Verdict& verdict) {
  const Candidate& best = ranking.poses.front();
  // Between subjects, finer levels may carry a stretched pose some way from where it was ranked.
  const bool loose = Deforms(model) || (ranking.chose && model > TransformModel::Rigid);
  const double apart = loose ? reach : scene.levels[Scene::kJudgedLevel].cell;
  const auto near = std::find_if(ranking.poses.begin(), ranking.poses.end(),
                                 [&](const Candidate& pose) { return scene.Distance(pose.pose, result.pose) < apart; });
  Evidence& evidence = verdict.evidence;
  evidence.structure = result.structure = near == ranking.poses.end() ? 0 : near->structure;
  const auto ratioOf = [&](const std::optional<Candidate>& other) {
    return other && ShowsStructure(*other, model) ? other->structure / std::max(best.structure, kLeastStructure) : 0;
  };
  evidence.mirrorRatio = ratioOf(ranking.mirrored);
  evidence.scaleRatio = ratioOf(ranking.scaled);
  if (evidence.mirrorRatio > std::max(kClearlyBetterStructure, evidence.scaleRatio)) {
    verdict.doubts.emplace_back(
        "a mirror image matches clearly better, so one header may be flipped or have its slices in reverse order");
  } else if (evidence.scaleRatio > kClearlyBetterStructure) {
    const Vec3 stretches = Stretches(ranking.scaled->pose.linear * Inverse(best.pose.linear), scene.planar ? 2 : 3);
    if (const double change = std::max(stretches[2], 1 / stretches[0]) - 1; change > kLeastScaleChange) {
      verdict.doubts.push_back(Concat("a change of scale by ", Percent(change),
                                      " matches clearly better, so a spacing may be wrong or the subjects differ"));
    }
  }
  if (near == ranking.poses.end()) {
    if (ShowsStructure(best, model) && verdict.doubts.empty()) {
      verdict.doubts.push_back(BetterInDetail(scene.Distance(best.pose, result.pose) * scene.unit));
    }
    return false;
  }
  const auto [ratio, distance] = BestRival(scene, result, &Candidate::structure, reach, ranking.poses);
  evidence.structureRivalRatio = ratio;
  if (ShowsStructure(best, model) && ratio > kClearlyBetterStructure) {
    verdict.doubts.push_back(BetterInDetail(distance));
  }
  return ShowsStructure(result, model) && ratio < kClosestStructureRival;
}

}  // namespace

bool ShowsStructure(const Candidate& candidate, TransformModel model) {
  return candidate.structure > (model > TransformModel::Rigid ? kLeastStructure : kLeastRigidStructure);
}

void HearWitness(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
                 Metric witness, Verdict& verdict) {
  constexpr double kClearGain = 1.1;
  constexpr double kLeastVoxels = 1.5;
  const auto refined = [&](int iterations) {
    std::vector<Candidate> alone{{result.pose}};
    Refine(executor, scene, {Scene::kJudgedLevel, model, witness, iterations, 0.05}, alone);
    return alone.front();
  };
  const Candidate moved = refined(12);
  const double distance = scene.Distance(moved.pose, result.pose);
  if (distance > kLeastVoxels * scene.levels.back().cell && ShowsStructure(moved, model) &&
      moved.structure > kClearGain * refined(1).structure) {
    verdict.doubts.push_back(BetterInDetail(distance * scene.unit));
  }
}

Verdict Judge(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
              const std::vector<Candidate>& rivals, const std::optional<StructureRanking>& ranking) {
  const Level& level = scene.levels[Scene::kJudgedLevel];
  std::vector<Candidate> judged{{result.pose}};
  MeasurePeaks(executor, scene, level, model, judged);
  const Match& match = judged.front().match;

  Verdict verdict;
  Evidence& evidence = verdict.evidence;
  // The probe has the smaller box, but missing data may leave the target less in its own.
  const double larger = scene.probe.Dimension() == scene.target.Dimension()
                            ? scene.probe.fill * scene.probe.Size() / scene.target.usable
                            : 1;
  evidence.overlap =
      std::min(std::max(larger, 1.0) * match.points / std::max(static_cast<double>(level.samples.count()), 1.0), 1.0);
  evidence.sharedInformation = match.Information() / std::max(std::min(match.ownEntropy, match.otherEntropy), 1e-3);
  evidence.meanDrop = judged.front().meanDrop;
  evidence.leastDrop = judged.front().leastDrop;
  const double reach = Deforms(model) ? kRivalDistanceToDeform : kRivalDistance * scene.levels.front().cell;
  std::tie(evidence.rivalRatio, evidence.rivalDistance) =
      BestRival(scene, judged.front(), &Candidate::score, reach, rivals);
  const Vec3 stretches = Stretches(result.pose.linear * Inverse(scene.start.linear), scene.planar ? 2 : 3);
  evidence.distortion = stretches[2] / stretches[0];

  const bool confirmed = ranking && JudgeStructure(scene, result, model, reach, *ranking, verdict);
  // Only shifts have competed by structure with a translation, so it cannot answer a rival that turns.
  if (!confirmed || (model == TransformModel::Translation && evidence.rivalRatio > 1)) {
    DoubtInformation(evidence, model, verdict.doubts);
  }
  if (evidence.overlap < kLeastOverlap) {
    verdict.doubts.push_back(Concat("only ", Percent(evidence.overlap), " of the smaller image overlaps the other"));
  }
  if (evidence.distortion > kMostDistortion) {
    verdict.doubts.push_back(Concat("the transform stretches one direction ", std::setprecision(2), evidence.distortion,
                                    " times as much as another"));
  }
  return verdict;
}

}  // namespace cudafilters
