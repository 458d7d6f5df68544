#pragma once

#include "core/itk_v4/fields.h"
#include "core/itk_v4/resident.h"

namespace cudafilters::metrics {

/// One metric's images on a back end, and their warps to SyN's middle. A *side* is 0 for fixed and 1 for moving.
class MiddlePair {
 public:
  MiddlePair(const Executor& executor, const SynPair& pair);

  /// `inverse` and then `chain` lead from the middle to this side's image.
  void Warp(int side, const SynField& inverse, const ResidentChain& chain);

  /// Evaluates the metric with `side` as its fixed image, and stores the forces. Call it for side 0 and then for
  /// side 1.
  MetricResult FindForces(int side, ImageMetricSettings settings, SynField& forces);

 private:
  using SharedMask = std::shared_ptr<Buffer<std::uint8_t>>;

  struct Side {
    std::optional<Upload> image;
    std::optional<Upload> mask;
    Buffer<std::byte> warped;
    SharedMask warpedMask;
  };

  template <class T>
  MattesRanges Gate(int side, const Index3& size);

  const Executor& executor_;
  PixelType type_;
  std::array<Side, 2> sides_;
  std::array<SharedMask, 2> masksOfMetric_;
  Buffer<std::byte> gated_;
  Buffer<std::uint16_t> rows_;
  Buffer<double> factors_;
};

}  // namespace cudafilters::metrics
