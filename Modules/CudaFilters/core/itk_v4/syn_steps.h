#pragma once

#include <optional>
#include <vector>

#include "core/base/context.h"
#include "core/image/image_view.h"

// What ITK's SyN does to its fields at each iteration. Every field has a double component for each axis, and all of a
// call's fields share one grid. The output is dense, and shares no memory with an input.

namespace cudafilters {

struct SynSmoothing {
  std::array<std::vector<double>, 3> kernels{{{1}, {1}, {1}}};  ///< For x, y and z.
  double smoothedShare = 1;                                     ///< The rest of the result is the input.
  bool zeroFaces = true;
  std::optional<double> longest{};  ///< Scales the result so that its longest vector has this many voxels.
};

void SmoothSynField(const ImageView& field, const MutableImageView& output, const SynSmoothing& settings,
                    const Context& context = {});

/// At most 20 damped fixed-point steps from `estimate`, or from 0. They end once the largest error is 0.1 voxel, or the
/// mean 0.001.
void InvertSynField(const ImageView& field, const std::optional<ImageView>& estimate, const MutableImageView& output,
                    const Context& context = {});

}  // namespace cudafilters
