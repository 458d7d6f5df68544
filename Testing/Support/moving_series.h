#pragma once

#include "Testing/Support/scenes.h"
#include "core/motion/stabilize.h"

namespace cudafilters {

/// Volumes with known motion.
struct TestSeries {
  Geometry geometry;
  std::vector<float> voxels{};
  std::vector<Affine> poses{};  ///< Where each volume's subject has been carried.

  void Add(const std::vector<float>& volume, const Affine& pose) {
    voxels.insert(voxels.end(), volume.begin(), volume.end());
    poses.push_back(pose);
  }
  void AddHead(const Affine& pose, Contrast contrast = Contrast::T2) {
    Add(Head(geometry, contrast, pose).voxels, pose);
  }

  std::int64_t size() const { return static_cast<std::int64_t>(poses.size()); }
  SeriesView view() const { return SeriesOf(ViewOf(voxels.data(), geometry), size()); }
  float* volume(std::int64_t which) { return voxels.data() + which * geometry.Voxels(); }

  /// The mean distance from the truth, over the reference volume's bright voxels.
  double Error(const Affine& transform, std::int64_t which, std::int64_t reference) const {
    return MeanDistance(view()[reference], transform, poses[which] * Inverse(poses[reference]));
  }
  double Error(const StabilizeResult& result, std::int64_t which) const {
    return Error(result.volumes[which].transform, which, result.referenceVolume);
  }
};

}  // namespace cudafilters
