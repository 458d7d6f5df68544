#pragma once

#include "core/base/context.h"
#include "core/resampling/field.h"

namespace cudafilters {

/// The chain that undoes `chain`. Each field or B-spline becomes a displacement field in host memory, on a grid that
/// covers the step's domain and a margin for the points that it moves out of there. A pose within it becomes a
/// linear step. Throws `InputError` if a step is singular, or folds so much that it has no inverse; `subject` opens
/// that sentence.
TransformChain Invert(const TransformChain& chain, const Context& context = {},
                      const std::string& subject = "The transform");

/// A grid on which linear interpolation follows a step that is not linear: a field's own, or a finer one than a
/// B-spline's, over its domain.
Geometry SamplingGrid(const TransformStep& step);

struct InverseField {
  Field field;
  double missedShare = 0;  ///< Of the voxels, those to which no point was found to go.
};

/// Inverts a `Padded` field, on the same grid.
InverseField Invert(const Executor& executor, const Field& field);

/// That inverse is exact at its voxels, but is read between them, where linear interpolation blurs it by a sixth of a
/// square voxel. This takes the blur off beforehand, which can fold a steep inverse.
void Sharpen(const Executor& executor, Field& inverse);

}  // namespace cudafilters
