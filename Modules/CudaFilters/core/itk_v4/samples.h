#pragma once

#include "core/base/context.h"
#include "core/image/geometry.h"

namespace cudafilters {

struct SampleSettings {
  bool random = false;  ///< Draws voxels with replacement, and otherwise takes every n-th.
  double share = 1;     ///< Of the voxels; above 0 and at most 1.
  std::uint32_t jitterSeed = 0;
  std::uint32_t voxelSeed = 0;
  bool computesInFloat = false;  ///< Rounds the number of random points as ITK then does.
};

std::int64_t SampleCount(const Geometry& domain, const SampleSettings& settings);

/// Writes the components of `SampleCount` points to host memory: the very points that ImageRegistrationMethodv4 draws
/// from these seeds. It runs on the host's threads, because their last bits depend on the host's logarithm and cosine.
void DrawSamples(const Geometry& domain, const SampleSettings& settings, float* points, const Context& context = {});

}  // namespace cudafilters
