#pragma once

#include "core/points/deformation.h"

namespace cudafilters::matching {

/// Paired points in the frames of their clouds, in the k-d order of the fixed one, in double precision.
class Landmarks {
 public:
  Landmarks(const PointInput& fixed, const Cloud& fixedCloud, const PointInput& moving, const Cloud& movingCloud);

  /// The pose that minimises the sum of squared distances: Mahalanobis ones if the clouds have covariances.
  Affine BestPose(PointMotion model) const;
  /// Fits the deformation to what the pose leaves over.
  void Deform(const Affine& pose, Deformation& deformation) const;
  std::vector<float> SquaredDistances(const Affine& pose, const std::vector<Point>& displacements) const;

 private:
  Affine ClosedForm(PointMotion model) const;
  Mat3 Precision(std::size_t i, const Affine& pose) const;

  const Cloud& cloud_;
  int dimension_;
  std::vector<Vec3> from_;
  std::vector<Vec3> to_;
  std::vector<Symmetric> toCovariances_;
};

}  // namespace cudafilters::matching
