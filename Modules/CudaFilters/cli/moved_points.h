#pragma once

#include "cli/files/point_list.h"
#include "core/base/context.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters::cli {

/// The points where the chain sends them, with their normals turned to match.
PointList Moved(PointList set, const TransformChain& chain, const Context& context);

}  // namespace cudafilters::cli
