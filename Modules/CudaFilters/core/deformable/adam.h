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

  struct Moments {
    Float3 mean;
    float square;
  };

  CUDAFILTERS_HD Moments After(const Int3& voxel, const Float3& force) const {
    return {kMomentum * means.At(voxel) + (1 - kMomentum) * force,
            kMemory * squares[DenseOffset(voxel, means.size)] + (1 - kMemory) * Dot(force, force)};
  }
  CUDAFILTERS_HD Float3 Step(const Moments& moments) const {
    return (rate / (std::sqrt(unbias * moments.square) + weakForce)) * moments.mean;
  }
  CUDAFILTERS_HD void Keep(const Int3& voxel, const Moments& moments) const {
    means.Set(voxel, moments.mean);
    squares[DenseOffset(voxel, means.size)] = moments.square;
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
