#pragma once

#include "core/similarity/measure.h"

namespace cudafilters {

/// Self-similarity context (Heinrich et al. 2013). A voxel is described by s = exp(−D / mean D), for the 12 patch
/// distances D between those of its six neighbours that share an edge. That does not change with an image's contrast
/// or shading. The cost is minus the mean dot product of the two images' descriptors, each less its own mean, so a flat
/// or missing region neither gains nor loses.
std::shared_ptr<const SimilarityMeasure> MakeSelfSimilarity();

/// The dot product of the two images' descriptors at each voxel, or NaN where one is left out.
Volume StructuralMatches(const Executor& executor, const WarpedPair& pair);

/// The correlation of the two images' descriptors, less that at a few voxels' distance. It is near 0 if their details
/// are unrelated.
double StructuralAgreement(const Executor& executor, const WarpedPair& pair);

}  // namespace cudafilters
