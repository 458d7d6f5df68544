#pragma once

#include "core/itk_v4/field_loops.h"
#include "core/itk_v4/measures.h"
#include "core/itk_v4/resident.h"

// From a measure to the derivative in the form that was asked for.

namespace cudafilters::metrics {

struct ForceJob {
  const Executor& executor;
  const Geometry& domain;
  Points points;  ///< Without transforms.
  Upload& moving;
  bool gradientFilter;
  const MetricDerivative& derivative;
};

/// Fills the result's moments. False if a point was too near the rim to call.
bool SumMoments(const ForceJob& job, const Shortcut& shortcut, Measure& measure);

/// Delivers any form. `mapped` holds the points after `chain`, and is overwritten.
void DeliverForces(const ForceJob& job, const ResidentChain& chain, Buffer<double>& mapped, Measure& measure);

/// For a moving image that lies on the virtual domain, whose voxels are the points.
void StoreForcesOnGrid(const ForceJob& job, const Measure& measure, const FieldVectors& forces);

}  // namespace cudafilters::metrics
