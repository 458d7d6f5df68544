#pragma once

#include "core/linear/pose_search.h"
#include "core/linear/refinement.h"

namespace cudafilters {

/// Refines the start and the search's poses through the coarse levels, dropping the worse ones after each stage.
/// Returns the finalists, scored on `Scene::kJudgedLevel`: first the start's descendant, then the rest, best first.
std::vector<Candidate> RunTournament(const Executor& executor, const Scene& scene, TransformModel model, Metric metric,
                                     Effort effort);

/// The start's descendant, unless another finalist is clearly better.
const Candidate& Winner(const Scene& scene, const std::vector<Candidate>& finalists);

}  // namespace cudafilters
