#pragma once

#include "core/linear/scene.h"
#include "core/pose/model.h"

namespace cudafilters {

/// A thorough search tries several times as many poses, and smaller overlaps.
enum class Effort { Usual, Thorough };

/// Scores tens of thousands of poses that `model` can reach from the start, on the coarsest level, and returns a few
/// hundred of the best that differ from each other.
std::vector<Affine> SearchPoses(const Executor& executor, const Scene& scene, TransformModel model, Effort effort);

}  // namespace cudafilters
