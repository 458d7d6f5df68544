#include "core/points/alignment_verdict.h"

#include <iomanip>

namespace cudafilters::matching {
namespace {

long Percent(double share) {
  return std::lround(100 * share);
}

}  // namespace

std::vector<std::string> DoubtsAbout(const AlignmentResult& result) {
  const AlignmentEvidence& evidence = result.verdict.evidence;
  std::vector<std::string> doubts;
  if (!(evidence.relativeResidual <= 0.15)) {
    doubts.push_back(Concat("the residual is ", Percent(evidence.relativeResidual), "% of the points' radius"));
  } else if (evidence.relativeResidual > 0.03 && evidence.coherence > 0.6) {
    doubts.push_back(Concat("whole regions stay apart, by ", Percent(evidence.relativeResidual),
                            "% of the points' radius, which noise does not explain"));
  }
  if (result.inlierShare < 0.25) {
    doubts.push_back(Concat("only ", Percent(result.inlierShare), "% of the points have a counterpart"));
  }
  if (evidence.rivalRatio > kSafeRivalRatio) {
    doubts.push_back(
        Concat("a pose at a distance of ", std::setprecision(3), evidence.rivalDistance, " fits about as well"));
  }
  if (evidence.distortion > 3) {
    doubts.push_back(
        Concat("one direction is stretched ", std::setprecision(3), evidence.distortion, " times as much as another"));
  }
  if (evidence.leastJacobian <= 0) {
    doubts.emplace_back("the transform mirrors or folds space");
  }
  return doubts;
}

}  // namespace cudafilters::matching
