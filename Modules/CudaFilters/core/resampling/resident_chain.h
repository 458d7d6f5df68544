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

/// A chain whose fields the executor's kernels can read.
class ResidentChain {
 public:
  ResidentChain(const Executor& executor, const TransformChain& chain) : chain_(chain) {
    for (const TransformStep& step : chain.steps()) {
      steps_.push_back({step.kind, step.splineOrder, step.affine, {}, {}});
      if (step.kind != TransformStep::Kind::Linear) {
        steps_.back().field = fields_.emplace_back(executor, step.field, "The transform's field").pixels();
        steps_.back().grid = resampling::Grid(step.field.geometry);
      }
    }
    placed_ = {executor, steps_};
  }

  ChainView view() const { return {placed_.data(), static_cast<int>(placed_.size())}; }
  /// In host memory, to be passed to a kernel by value.
  const std::vector<resampling::Step>& steps() const { return steps_; }

 private:
  TransformChain chain_;  // Keeps the fields that it owns, which the host back end reads in place.
  std::deque<ResidentImage> fields_;
  std::vector<resampling::Step> steps_;
  Buffer<resampling::Step> placed_;
};

}  // namespace cudafilters
