#pragma once

#include <vector>

#include "itkImage.h"
#include "itkTransform.h"

// Three registrations written with stock ITK alone. Nothing in them knows of CudaFilters.

namespace pipelines {

using Image = itk::Image<float, 3>;
using Transform = itk::Transform<double, 3, 3>;

enum class Optimizer { GradientDescent, RegularStep, Lbfgsb, ConjugateGradient };

struct Level {
  unsigned int shrink;
  double sigma;  ///< In voxels.
  unsigned int iterations;
};

struct Settings {
  std::vector<Level> levels;
  Optimizer optimizer = Optimizer::RegularStep;
  double sampledShare = 1;    ///< Below 1, the metric uses random points.
  unsigned int meshSize = 4;  ///< The B-spline's cells along each axis.
};

struct Result {
  Transform::Pointer transform;  ///< From fixed to moving points.
  unsigned int iterations = 0;   ///< As an observer counted them.
};

/// Affine, by Mattes' mutual information.
Result RegisterAffine(const Image& fixed, const Image& moving, const Settings& settings);
/// A cubic B-spline, by Mattes' mutual information.
Result RegisterBSpline(const Image& fixed, const Image& moving, const Settings& settings);
/// SyN, by neighbourhood correlation. It reads only the levels.
Result RegisterSyN(const Image& fixed, const Image& moving, const Settings& settings);

}  // namespace pipelines
