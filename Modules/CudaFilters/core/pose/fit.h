#pragma once

#include <vector>

#include "core/base/affine.h"
#include "core/pose/model.h"

namespace cudafilters {

/// The map of the model that takes `from` nearest to `to`, by least squares. With a `pull` above 0, in the points'
/// squared unit, what they leave open stays as in the identity.
Affine FitPose(const std::vector<Vec3>& from, const std::vector<Vec3>& to, TransformModel model, int dimension,
               double pull = 0);

}  // namespace cudafilters
