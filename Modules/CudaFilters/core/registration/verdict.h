#pragma once

#include "core/registration/refinement.h"

namespace cudafilters {

/// Judges a result by the images alone. `rivals` are the finalists of the search, which may include the result's own
/// ancestor.
Verdict Judge(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
              const std::vector<Candidate>& rivals);

/// Adds the reasons to distrust a deformation.
void AddDoubts(const DeformationSummary& deformation, Verdict& verdict);

}  // namespace cudafilters
