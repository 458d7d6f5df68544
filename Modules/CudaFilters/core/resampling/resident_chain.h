#pragma once

#include <deque>

#include "core/image/resident_image.h"
#include "core/resampling/locator.h"
#include "core/resampling/transform_chain.h"

namespace cudafilters {

/// What a kernel needs of a `ResidentChain`.
struct ChainView {
  const resampling::Step* steps;
  int count;

  CUDAFILTERS_HD Vec3 operator()(Vec3 point) const {
    for (int at = 0; at < count; ++at) {
      point = steps[at](point);
    }
    return point;
  }
};

/// A chain whose fields the executor's kernels can read. The chain has to outlive it.
class ResidentChain {
 public:
  ResidentChain(const Executor& executor, const TransformChain& chain) {
    std::vector<resampling::Step> steps;
    for (const TransformStep& step : chain.steps()) {
      steps.push_back({step.kind, step.splineOrder, step.affine, {}, {}});
      if (step.kind != TransformStep::Kind::Linear) {
        steps.back().field = fields_.emplace_back(executor, step.field, "The transform's field").pixels();
        steps.back().grid = resampling::Grid(step.field.geometry);
      }
    }
    steps_ = {executor, steps};
  }

  ChainView view() const { return {steps_.data(), static_cast<int>(steps_.size())}; }

 private:
  std::deque<ResidentImage> fields_;
  Buffer<resampling::Step> steps_;
};

}  // namespace cudafilters
