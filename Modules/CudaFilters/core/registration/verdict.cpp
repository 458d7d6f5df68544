#include "core/registration/verdict.h"

#include <iomanip>

#include "core/registration/pose_space.h"

namespace cudafilters {
namespace {

constexpr double kLeastOverlap = 0.25;
constexpr double kLeastSharedInformation = 0.02;
constexpr double kLeastPeakDrop = 0.01;
constexpr double kClosestRival = 0.85;
constexpr double kMostDistortion = 1.6;

// In cells of the coarsest level.
constexpr double kNudge = 0.5;
constexpr double kRivalDistance = 1;

// The pose, and then the pose nudged both ways along each translation and rotation that the model has.
std::vector<Candidate> Nudged(const Scene& scene, const Affine& pose, TransformModel model) {
  const PoseSpace space{std::min(model, TransformModel::Rigid), scene.planar};
  std::vector<Candidate> poses{{pose}};
  for (const int entry : {1, 2, 6, 3, 7, 11}) {
    Motion motion{};
    motion[entry] = 1e-3;
    const double distance = scene.Distance(space.Move({}, motion), {});
    for (const double sign : {-1.0, 1.0}) {
      if (distance > 1e-9) {
        motion[entry] = sign * std::min(1e-3 * kNudge * scene.levels.front().cell / distance, 0.5);
        poses.push_back({space.Move(pose, motion)});
      }
    }
  }
  return poses;
}

// How much longer the most stretched direction becomes than the least, by power iteration on the strain.
double Distortion(const Mat3& change, bool planar) {
  Mat3 strain = Transposed(change) * change;
  if (planar) {
    strain[2] = {{0, 0, (strain[0][0] + strain[1][1]) / 2}};
  }
  const auto largestEigenvalue = [](const Mat3& symmetric) {
    Mat3 power = symmetric;
    for (int squaring = 0; squaring < 16; ++squaring) {
      power = (1 / Trace(power * power)) * (power * power);
    }
    return Trace(symmetric * power);
  };
  return std::sqrt(largestEigenvalue(strain) * largestEigenvalue(Inverse(strain)));
}

std::string Percent(double share) { return Concat(std::lround(100 * share), "%"); }

std::vector<std::string> DoubtsFrom(const Evidence& evidence) {
  std::vector<std::string> doubts;
  if (evidence.overlap < kLeastOverlap) {
    doubts.push_back(Concat("only ", Percent(evidence.overlap), " of the smaller image overlaps the other"));
  }
  if (evidence.sharedInformation < kLeastSharedInformation) {
    doubts.emplace_back("the images share almost no information, so they may not show the same thing");
  }
  if (evidence.peakDrop < kLeastPeakDrop) {
    doubts.emplace_back(evidence.peakDrop < 0 ? "a small shift or turn improves the match"
                                              : "the match hardly changes under a small shift or turn");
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
  std::vector<Candidate> nudged = Nudged(scene, result.pose, model);
  Score(executor, level, nudged);
  const Match& match = nudged.front().match;
  const double information = std::max(match.Information(), 1e-9);
  const double score = std::max(nudged.front().score, 1e-6);

  Evidence evidence;
  evidence.overlap = match.points / std::max(static_cast<double>(level.samples.count()), 1.0);
  evidence.sharedInformation = information / std::max(std::min(match.ownEntropy, match.otherEntropy), 1e-3);
  evidence.peakDrop = 1;
  for (std::size_t i = 1; i < nudged.size(); ++i) {
    // A nudge that lifts a thin image off the other says nothing.
    if (nudged[i].match.points >= 0.5 * match.points) {
      evidence.peakDrop = std::min(evidence.peakDrop, 1 - nudged[i].match.Information() / information);
    }
  }
  for (const Candidate& rival : rivals) {
    const double distance = scene.Distance(rival.pose, result.pose);
    if (distance > kRivalDistance * scene.levels.front().cell && rival.score / score > evidence.rivalRatio) {
      evidence.rivalRatio = rival.score / score;
      evidence.rivalDistance = distance * scene.unit;
    }
  }
  evidence.distortion = Distortion(result.pose.linear * Inverse(scene.start.linear), scene.planar);
  return {DoubtsFrom(evidence), evidence};
}

}  // namespace cudafilters
