#include "core/points/alignment_verdict.h"

#include <iomanip>
#include <numeric>

#include "core/base/eigenvalues.h"

namespace cudafilters::matching {
namespace {

long Percent(double share) {
  return std::lround(100 * share);
}

int ParametersOf(TransformModel model, int dimension) {
  return model >= TransformModel::Affine
             ? dimension * (dimension + 1)
             : dimension * (dimension + 1) / 2 + (model == TransformModel::Similarity ? 1 : 0);
}

}  // namespace

double PlayOf(const std::vector<Vec3>& points, double residual, TransformModel model, int dimension) {
  const auto count = static_cast<double>(points.size());
  const double spare = count * dimension - ParametersOf(model, dimension);
  if (spare <= 0) {
    return 0;
  }
  const Vec3 mean = (1 / count) * std::accumulate(points.begin(), points.end(), Vec3{});
  Mat3 scatter = 0 * Mat3{};
  for (const Vec3& point : points) {
    scatter = scatter + Outer(point - mean, point - mean);
  }
  const Vec3 spreads = Eigenvalues(scatter, dimension);
  const double lever = spreads[0] + (model >= TransformModel::Affine ? 0 : spreads[1]);
  return residual * std::sqrt(count / (spare * lever));
}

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
  if (evidence.play > 0.1) {
    doubts.emplace_back("for their noise, the pairs lie too near a line or a plane to fix the transform");
  }
  // A point that may slide over a surface fixes one parameter, and some pose fits by chance unless many are to spare.
  const auto [fewer, more] = std::minmax(result.fixed.count, result.moving.count);
  if (more > 4 * fewer && fewer < 2 * ParametersOf(result.settings.transform, result.dimension)) {
    doubts.push_back(Concat("only ", fewer, " points would fit the other set in many poses"));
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
