#pragma once

#include "core/base/affine.h"

namespace cudafilters {

/// The eigenvalues of a symmetric matrix's upper left block, in rising order. A 2D block repeats its larger one.
Vec3 Eigenvalues(const Mat3& symmetric, int dimension);

/// The singular values of a linear map, in the same form.
Vec3 Stretches(const Mat3& linear, int dimension);

/// The rotation R that maximises Σ y · R x, given Σ y xᵀ.
Mat3 BestRotation(const Mat3& cross, int dimension);

}  // namespace cudafilters
