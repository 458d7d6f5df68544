#pragma once

#include "core/similarity/measure.h"

namespace cudafilters {

/// Minus the mean of the correlation r in a box about each voxel (Cachier and Pennec 2000), which is shorter across
/// thick slices. A pose takes r² in 7 voxels, so either contrast may be inverted. A field takes r itself in 3.75,
/// because with r² it would pair each edge with the opposite one beside it.
std::shared_ptr<const SimilarityMeasure> MakeLocalCorrelation();

/// Minus the mean of r² in a window of 3 voxels. There r is the cosine of the angle between the two gradients, which
/// makes this the normalised gradient fields of Haber and Modersitzki (2006).
std::shared_ptr<const SimilarityMeasure> MakeGradientFields();

/// How alike the contrasts of two aligned images are: Σ r·|r| / Σ r² over the narrow windows. It is 1 if what is
/// brighter in one image is brighter in the other at every edge, and -1 if it is always darker.
double ContrastLikeness(const Executor& executor, const WarpedPair& pair);

}  // namespace cudafilters
