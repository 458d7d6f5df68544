#pragma once

#include <vector>

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// Where the chain sends each physical point. A 2D point has 0 as its third coordinate.
std::vector<Vec3> TransformPoints(const TransformChain& chain, const std::vector<Vec3>& points,
                                  const Context& context = {});

/// Fills `output` with the determinant of the chain's Jacobian at its voxels: the volume that a unit of volume becomes.
/// At the nodes of a displacement field it is the determinant by central differences.
void MapJacobian(const TransformChain& chain, const MutableImageView& output, const Context& context = {});

}  // namespace cudafilters
