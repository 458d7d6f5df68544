#pragma once

#include "core/resampling/field.h"

namespace cudafilters {

/// One iteration of Adam at each voxel. The components of a vector share one second moment, so that the step does not
/// depend on the grid's axes.
struct AdamStep {
  static constexpr float kMomentum = 0.8F;
  static constexpr float kMemory = 0.99F;

  MutableFieldView means;
  float* squares;
  float rate;  ///< Like `unbias`, it makes up for the moments' start at zero.
  float unbias;
  float weakForce;

  CUDAFILTERS_HD Float3 operator()(const Int3& voxel, const Float3& force) const {
    const std::int32_t offset = DenseOffset(voxel, means.size);
    const Float3 mean = kMomentum * means.At(offset) + (1 - kMomentum) * force;
    const float square = kMemory * squares[offset] + (1 - kMemory) * Dot(force, force);
    means.Set(voxel, mean);
    squares[offset] = square;
    return (rate / (std::sqrt(unbias * square) + weakForce)) * mean;
  }
};

class Adam {
 public:
  Adam(const Executor& executor, const Geometry& grid) : means_(executor, grid), squares_(executor, grid.Voxels()) {
    means_.values.Zero();
    squares_.Zero();
  }

  /// A steady force moves a voxel by `rate`, or in proportion to its size if that is well below `weakForce`.
  AdamStep Next(double rate, double weakForce) {
    ++steps_;
    return {means_.mutableView(), squares_.data(),
            static_cast<float>(rate / (1 - std::pow(AdamStep::kMomentum, steps_))),
            static_cast<float>(1 / (1 - std::pow(AdamStep::kMemory, steps_))), static_cast<float>(weakForce)};
  }

 private:
  Field means_;
  Buffer<float> squares_;
  int steps_ = 0;
};

}  // namespace cudafilters
