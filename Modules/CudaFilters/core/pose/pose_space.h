#pragma once

#include "core/base/affine_entries.h"
#include "core/pose/model.h"

namespace cudafilters {

/// A pose maps the probe's frame to the target's (see `Scene`). A motion is a small change of pose, written as the
/// velocity field of an affine map.
using Motion = AffineEntries;

/// The motions that a model allows. One optimiser serves every model, because each is a linear subspace of them.
struct PoseSpace {
  /// A frame's unit is the probe's RMS radius, so a matrix entry moves points by about 1/√2 of what an offset of the
  /// same size does. Scaling by this makes a motion's length its RMS displacement, near enough.
  static constexpr double kLeverage = 1.5;

  TransformModel model;
  bool planar;  ///< Motion stays in the plane z = 0.

  /// The nearest field that the model allows.
  CUDAFILTERS_HD Affine Project(Affine field) const {
    const Mat3 axes = Diagonal({{1, 1, planar ? 0.0 : 1.0}});
    field = {axes * field.linear * axes, axes * field.offset};
    if (model != TransformModel::Affine) {
      const double turn = model >= TransformModel::Rigid ? 0.5 : 0;
      const double growth = model == TransformModel::Similarity ? Trace(field.linear) / Trace(axes) : 0;
      field.linear = turn * (field.linear - Transposed(field.linear)) + growth * axes;
    }
    return field;
  }

  /// The gradient by a motion, given the gradient by the entries of `map`, which is the pose and what follows it.
  CUDAFILTERS_HD Motion Gradient(const Affine& map, const Affine& byEntries) const {
    const Mat3 back = Transposed(map.linear);
    return EntriesOf(Project({kLeverage * (back * byEntries.linear), back * byEntries.offset}));
  }

  /// Applies a motion. The exponential of an allowed field is exactly rigid, or exactly a similarity.
  CUDAFILTERS_HD Affine Move(const Affine& pose, const Motion& motion) const {
    const Affine field = Project(AffineOf(motion));
    Mat3 exponential;
    for (int order = 12; order > 0; --order) {
      exponential = Mat3{} + (kLeverage / order) * (field.linear * exponential);
    }
    return pose * Affine{exponential, field.offset};
  }
};

}  // namespace cudafilters
