#pragma once

#include <functional>

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"

// How far a transform's parameters move the virtual domain, from which ITK estimates their scales.

namespace cudafilters {

/// The farthest that any voxel's image moves between two transforms. `before` is done with when `after` is called, so
/// that may alter its fields.
double LargestShift(const Geometry& domain, const TransformChain& before, const std::function<TransformChain()>& after,
                    const Context& context = {});

/// For each control point of a B-spline step, its largest weight at any voxel of a small domain.
std::vector<double> LargestSplineWeights(const Geometry& domain, const TransformStep& spline);

}  // namespace cudafilters
