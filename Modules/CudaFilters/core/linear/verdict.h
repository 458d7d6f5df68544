#pragma once

#include "core/linear/refinement.h"

namespace cudafilters {

/// Judges a result by the images alone. `rivals` are the finalists of the search, which may include the result's own
/// ancestor.
Verdict Judge(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
              const std::vector<Candidate>& rivals);

}  // namespace cudafilters
