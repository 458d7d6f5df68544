#pragma once

#include "core/linear/refinement.h"

namespace cudafilters {

/// Scores candidates on one level by the height of their peak of mutual information and by how far it stands
/// out, and sets their `match`, `meanDrop` and `leastDrop`.
///
/// Height alone separates poses poorly: a head turned upside down still matches air to air and tissue to tissue. But
/// only where details meet is much lost when the pose is nudged.
void MeasurePeaks(const Executor& executor, const Scene& scene, const Level& level, TransformModel model,
                  std::vector<Candidate>& candidates);

}  // namespace cudafilters
