#pragma once

#include "core/points/deformation.h"

namespace cudafilters::matching {

/// Paired points in the frames of their clouds, in the k-d order of the probe, in double precision.
class Landmarks {
 public:
  Landmarks(const PointInput& probe, const Cloud& probeCloud, const PointInput& target, const Cloud& targetCloud);

  /// The pose that minimises the sum of squared distances: Mahalanobis ones if the clouds have covariances.
  Affine BestPose(TransformModel model) const;
  /// Fits the deformation to what the pose leaves over.
  void Deform(const Affine& pose, double stiffness, Deformation& deformation) const;
  std::vector<float> SquaredDistances(const Affine& pose, const std::vector<Point>& displacements) const;

 private:
  Mat3 Precision(std::size_t i, const Affine& pose) const;

  const Cloud& cloud_;
  int dimension_;
  std::vector<Vec3> from_;
  std::vector<Vec3> to_;
  std::vector<Symmetric> toCovariances_;
};

}  // namespace cudafilters::matching
