#pragma once

#include "core/linear/structure.h"

namespace cudafilters {

/// Whether local structure agrees enough under a pose to be believed. One subject's scans, which a rigid map can align
/// in every detail, agree far better than two subjects' do.
bool ShowsStructure(const Candidate& candidate, TransformModel model);

/// Judges a result by the images alone. `rivals` are the finalists of the search, which may include the result's own
/// ancestor. Where the `ranking` confirms the result, mutual information casts no doubt on it.
Verdict Judge(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
              const std::vector<Candidate>& rivals, const std::optional<StructureRanking>& ranking);

/// Adds a doubt if `witness`, a measure of structure, takes the result some voxels away and clearly gains by it.
void HearWitness(const Executor& executor, const Scene& scene, const Candidate& result, TransformModel model,
                 Metric witness, Verdict& verdict);

}  // namespace cudafilters
