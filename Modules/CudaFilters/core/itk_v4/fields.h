#pragma once

#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/syn.h"
#include "core/memory/buffer.h"

// What SyN does to its fields, on a back end. All fields of a call share one grid and one type.

namespace cudafilters::metrics {

class SynField {
 public:
  SynField() = default;
  /// Its vectors are not set.
  SynField(const Executor& executor, const Geometry& grid, PixelType type);
  SynField(const Executor& executor, const ImageView& source);

  const Geometry& grid() const { return grid_; }
  PixelType type() const { return type_; }
  FieldVectors vectors() const { return vectors_; }
  void Zero() { store_.Zero(); }
  void CopyFrom(const ImageView& source);
  void CopyTo(const MutableImageView& output) const;

 private:
  Geometry grid_;
  PixelType type_ = PixelType::Float64;
  Buffer<std::byte> store_;
  FieldVectors vectors_;
};

/// Smooths in place, weighs each component, and returns the length of the longest vector in voxels.
double Smooth(const Executor& executor, SynField& field, const SynSmoothing& settings, const Vec3& axisWeights,
              std::array<SynField, 2>& scratch);

/// Sets `own` to the weighted sum of the two, and returns the root of the sum of its squares.
double Mix(const Executor& executor, SynField& own, double ownShare, const SynField& other, double otherShare);

/// Improves `inverse` by at most 20 damped fixed-point steps. They end once the largest error is 0.1 voxel, or the mean
/// 0.001.
void Invert(const Executor& executor, const SynField& field, SynField& inverse, SynField& scratch);

}  // namespace cudafilters::metrics
