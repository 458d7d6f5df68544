#pragma once

#include "core/base/context.h"
#include "core/resampling/transform_chain.h"
#include "io/point_list.h"

namespace cudafilters::cli {

/// The points where the chain sends them, with their normals turned to match.
io::PointList Moved(io::PointList set, const TransformChain& chain, const Context& context);

}  // namespace cudafilters::cli
