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

// In cells of the coarsest level.
constexpr double kRivalDistance = 1;
// In RMS radii of the probe. A nearer pose is within the deformation's reach.
constexpr double kRivalDistanceToDeform = 0.35;

std::string Percent(double share) {
  return Concat(std::lround(100 * share), "%");
}

std::vector<std::string> DoubtsFrom(const Evidence& evidence, TransformModel model) {
  std::vector<std::string> doubts;
  if (evidence.overlap < kLeastOverlap) {
    doubts.push_back(Concat("only ", Percent(evidence.overlap), " of the smaller image overlaps the other"));
  }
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
  if (evidence.distortion > kMostDistortion) {
    doubts.push_back(Concat("the transform stretches one direction ", std::setprecision(2), evidence.distortion,
                            " times as much as another"));
  }
  return doubts;
}

}  // namespace

Verdict Judge(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
              const std::vector<Candidate>& rivals) {
  const Level& level = scene.levels[Scene::kJudgedLevel];
  std::vector<Candidate> judged{{result.pose}};
  MeasurePeaks(executor, scene, level, model, judged);
  const Match& match = judged.front().match;
  const double score = std::max(judged.front().score, 1e-6);

  Evidence evidence;
  evidence.overlap = match.points / std::max(static_cast<double>(level.samples.count()), 1.0);
  evidence.sharedInformation = match.Information() / std::max(std::min(match.ownEntropy, match.otherEntropy), 1e-3);
  evidence.meanDrop = judged.front().meanDrop;
  evidence.leastDrop = judged.front().leastDrop;
  const double reach = Deforms(model) ? kRivalDistanceToDeform : kRivalDistance * scene.levels.front().cell;
  for (const Candidate& rival : rivals) {
    const double distance = scene.Distance(rival.pose, result.pose);
    if (distance > reach && rival.score / score > evidence.rivalRatio) {
      evidence.rivalRatio = rival.score / score;
      evidence.rivalDistance = distance * scene.unit;
    }
  }
  const Vec3 stretches = Stretches(result.pose.linear * Inverse(scene.start.linear), scene.planar ? 2 : 3);
  evidence.distortion = stretches[2] / stretches[0];
  return {DoubtsFrom(evidence, model), evidence};
}

}  // namespace cudafilters
