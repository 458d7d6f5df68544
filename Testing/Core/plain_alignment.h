#pragma once

#include "Testing/Support/point_scenes.h"

namespace cudafilters {

/// EM-ICP and softassign as the papers state them: in double, with the whole matrix of correspondences.
struct PlainAlignment {
  Points probe;
  Points target;
  std::vector<Mat3> probeCovariances;  ///< Both empty for the Euclidean distance.
  std::vector<Mat3> targetCovariances;
  int dimension = 3;
  TransformModel model = TransformModel::Rigid;
  AlignmentMethod method = AlignmentMethod::EmIcp;
  bool twoWay = false;

  Affine pose{};
  std::vector<double> rowFactors{};  ///< Softassign carries them from one iteration to the next.

  /// One correspondence step and one update of the pose. The densities set the slack and the capacities.
  void Iterate(double scale, double probeDensity, double targetDensity);
};

}  // namespace cudafilters
