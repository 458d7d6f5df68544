#pragma once

#include "core/deformable/pieces.h"
#include "core/image/volume.h"
#include "core/report/records.h"

namespace cudafilters {

struct DeliverySettings {
  Geometry image;  ///< The fixed image's grid.
  bool unfolds = true;
  bool stores = true;   ///< Otherwise the field only samples the transform that is kept, and `forward` stays empty.
  bool frugal = false;  ///< Room is short, so the field is given up, and if need be the work moves to the host.
  double mostVoxels = kMostWholeVoxels;
};

/// Displacements, each way, with no affine map.
struct Delivery {
  TransformChain forward;
  TransformChain resident;  ///< The same, in the executor's memory unless that is short.
  TransformChain inverse;
  DeformationSummary summary;
};

/// Pads, unfolds and rounds `field` in place, inverts it, and measures the two in the tissue of `fixed`.
Delivery Deliver(const Executor& executor, Field& field, const Volume& fixed, const DeliverySettings& settings);

}  // namespace cudafilters
