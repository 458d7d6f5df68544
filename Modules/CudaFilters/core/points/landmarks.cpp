#include "core/points/landmarks.h"

#include "core/pose/fit.h"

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

Affine Landmarks::BestPose(TransformModel model) const {
  Affine pose = FitPose(from_, to_, model, dimension_);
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
