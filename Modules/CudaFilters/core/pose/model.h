#pragma once

#include "core/base/names.h"

namespace cudafilters {

/// Each linear model includes those before it. The last two find an affine map first, and then deform: by a cubic
/// B-spline, or by a displacement field that does not fold.
enum class TransformModel { Translation, Rigid, Similarity, Affine, BSpline, Deformable };
inline std::vector<std::string> NamesOf(TransformModel /*tag*/) {
  return {"translation", "rigid", "similarity", "affine", "bspline", "deformable"};
}

inline bool Deforms(TransformModel model) {
  return model > TransformModel::Affine;
}

}  // namespace cudafilters
