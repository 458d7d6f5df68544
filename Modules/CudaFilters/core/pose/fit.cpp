#include "core/pose/fit.h"

#include "core/base/eigenvalues.h"

namespace cudafilters {

Affine FitPose(const std::vector<Vec3>& from, const std::vector<Vec3>& to, TransformModel model, int dimension,
               double pull) {
  const double share = 1 / static_cast<double>(from.size());
  Vec3 fromMean;
  Vec3 toMean;
  for (std::size_t i = 0; i < from.size(); ++i) {
    fromMean = fromMean + share * from[i];
    toMean = toMean + share * to[i];
  }
  Mat3 cross = Diagonal({{pull, pull, dimension == 2 ? 0 : pull}});
  Mat3 scatter = cross;
  for (std::size_t i = 0; i < from.size(); ++i) {
    cross = cross + Outer(to[i] - toMean, from[i] - fromMean);
    scatter = scatter + Outer(from[i] - fromMean, from[i] - fromMean);
  }
  Mat3 linear = model == TransformModel::Translation ? Mat3{} : BestRotation(cross, dimension);
  if (model == TransformModel::Similarity) {
    linear = (Trace(Transposed(linear) * cross) / Trace(scatter)) * linear;
  } else if (model >= TransformModel::Affine) {
    scatter[2][2] += dimension == 2 ? 1 : 0;
    linear = cross * Inverse(scatter);
  }
  linear[2][2] = dimension == 2 ? 1 : linear[2][2];
  return {linear, toMean - linear * fromMean};
}

}  // namespace cudafilters
