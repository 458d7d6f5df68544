#include "core/points/landmarks.h"

#include "core/base/eigenvalues.h"

namespace cudafilters::matching {

Landmarks::Landmarks(const PointInput& probe, const Cloud& probeCloud, const PointInput& target,
                     const Cloud& targetCloud)
    : cloud_(probeCloud), dimension_(probe.dimension) {
  std::vector<Symmetric> byInput(targetCloud.covariances().size());
  for (std::size_t i = 0; i < byInput.size(); ++i) {
    byInput[targetCloud.order()[i]] = targetCloud.covariances()[i];
  }
  for (const int i : probeCloud.order()) {
    from_.push_back(probeCloud.toFrame()(probe.points[i]));
    to_.push_back(targetCloud.toFrame()(target.points[i]));
    if (!byInput.empty()) {
      toCovariances_.push_back(byInput[i]);
    }
  }
}

Mat3 Landmarks::Precision(std::size_t i, const Affine& pose) const {
  if (toCovariances_.empty()) {
    return {};
  }
  Mat3 sum = Carried(Widened(cloud_.covariances()[i]), pose.linear) + Widened(toCovariances_[i]);
  sum = sum + 1e-7 * Trace(sum) * Mat3{};  // The covariances were rounded to float.
  sum[2][2] = dimension_ == 2 ? sum[0][0] : sum[2][2];
  return Inverse(sum);
}

Affine Landmarks::ClosedForm(TransformModel model) const {
  const double share = 1 / static_cast<double>(from_.size());
  Vec3 fromMean;
  Vec3 toMean;
  for (std::size_t i = 0; i < from_.size(); ++i) {
    fromMean = fromMean + share * from_[i];
    toMean = toMean + share * to_[i];
  }
  Mat3 cross = Diagonal({});
  Mat3 scatter = Diagonal({});
  for (std::size_t i = 0; i < from_.size(); ++i) {
    cross = cross + Outer(to_[i] - toMean, from_[i] - fromMean);
    scatter = scatter + Outer(from_[i] - fromMean, from_[i] - fromMean);
  }
  Mat3 linear = BestRotation(cross, dimension_);
  if (model == TransformModel::Similarity) {
    linear = (Trace(Transposed(linear) * cross) / Trace(scatter)) * linear;
  } else if (model >= TransformModel::Affine) {
    scatter[2][2] += dimension_ == 2 ? 1 : 0;
    linear = cross * Inverse(scatter);
  }
  linear[2][2] = dimension_ == 2 ? 1 : linear[2][2];
  return {linear, toMean - linear * fromMean};
}

Affine Landmarks::BestPose(TransformModel model) const {
  Affine pose = ClosedForm(model);
  // The probe's covariances turn with the pose, so the weights are renewed until it settles.
  for (int round = 0; round < 30 && !toCovariances_.empty() && IsInvertible(pose); ++round) {
    Moments moments;
    for (std::size_t i = 0; i < from_.size(); ++i) {
      const Mat3 precision = Precision(i, pose);
      moments.Add(pose(from_[i]), precision, precision * (to_[i] - pose(from_[i])));
    }
    const Affine step = BestStep(moments, model, dimension_);
    pose = step * pose;
    if (Norm(step.offset) + Norm(Column(step.linear - Mat3{}, 0)) + Norm(Column(step.linear - Mat3{}, 1)) < 1e-9) {
      break;
    }
  }
  return pose;
}

void Landmarks::Deform(const Affine& pose, double stiffness, Deformation& deformation) const {
  // Landmarks without covariances count as exact. Each round solves for what the last one left.
  const double weight = toCovariances_.empty() ? 1e10 : 1;
  std::vector<Match> matches(from_.size());
  for (int round = 0; round < 3; ++round) {
    const std::vector<Point> shifts = deformation.At(cloud_.Whole().points());
    for (std::size_t i = 0; i < from_.size(); ++i) {
      const Mat3 precision = Precision(i, pose);
      const Vec3 pull = precision * (to_[i] - pose(from_[i]) - Widened(shifts[i]));
      matches[i].pull = {static_cast<float>(pull[0]), static_cast<float>(pull[1]), static_cast<float>(pull[2])};
      matches[i].curvature = Narrowed(precision);
    }
    deformation.Update(cloud_.Whole(), matches, weight, stiffness, 1e-4);
  }
}

std::vector<float> Landmarks::SquaredDistances(const Affine& pose, const std::vector<Point>& displacements) const {
  std::vector<float> squares(from_.size());
  for (std::size_t i = 0; i < from_.size(); ++i) {
    const Vec3 offset = to_[i] - pose(from_[i]) - (displacements.empty() ? Vec3{} : Widened(displacements[i]));
    squares[i] = static_cast<float>(Dot(offset, offset));
  }
  return squares;
}

}  // namespace cudafilters::matching
