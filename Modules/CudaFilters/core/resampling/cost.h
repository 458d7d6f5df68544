#pragma once

#include "core/image/backend_choice.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters::resampling {

/// What it costs to take `points` through the chain's steps that are not linear.
inline JobCost CostOf(const TransformChain& chain, double points) {
  JobCost cost;
  for (const TransformStep& step : chain.steps()) {
    if (step.kind != TransformStep::Kind::Linear) {
      cost.With(step.field).work += points * (step.kind == TransformStep::Kind::Displacement ? 50e-9 : 200e-9);
    }
  }
  return cost;
}

}  // namespace cudafilters::resampling
