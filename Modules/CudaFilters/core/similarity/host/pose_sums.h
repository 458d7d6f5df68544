#pragma once

#include "core/base/host/parallel_for.h"
#include "core/histogram/host/sample_block.h"
#include "core/similarity/pose_sums.h"

namespace cudafilters {
namespace detail {

constexpr std::int64_t kSumSamples = 8192;
constexpr int kSumLanes = 8;

// Sums lane by lane, which vectorises without leaving the order of the additions to the compiler.
template <class Terms>
CUDAFILTERS_SIMD void SumBlock(const SampleSpan samples, const VolumeView volume, const Placement placement, int pose,
                               const Terms terms, double* sums) {
  const int count = static_cast<int>(samples.count);
  std::array<Block<float>, Terms::kCount> shares;
  for (int i = 0; i < count; ++i) {
    const ValueAndSlope other = placement.Interpolate(volume, samples.x[i], samples.y[i], samples.z[i]);
    const auto share = terms(pose, samples.x[i], samples.y[i], samples.z[i], samples.value[i], other);
    for (int term = 0; term < Terms::kCount; ++term) {
      shares[term][i] = std::isnan(other.value) ? 0 : share[term];
    }
  }
  for (int term = 0; term < Terms::kCount; ++term) {
    std::fill(shares[term].begin() + count, shares[term].end(), 0.0F);
    std::array<float, kSumLanes> lanes{};
    for (int first = 0; first < kBlockSamples; first += kSumLanes) {
      for (int lane = 0; lane < kSumLanes; ++lane) {
        lanes[lane] += shares[term][first + lane];
      }
    }
    for (const float lane : lanes) {
      sums[term] += lane;
    }
  }
}

}  // namespace detail

template <class Terms>
void SumTerms(const Host& host, const Comparison& comparison, const Terms& terms, double* partials) {
  const std::int64_t parts = PartialSums(host, comparison);
  ParallelFor(host, parts * comparison.poses, [&](std::int64_t task) {
    const auto pose = static_cast<int>(task / parts);
    if (!comparison.placements[pose].active) {
      return;
    }
    const SampleSpan samples = Slice(comparison.samples, task % parts * detail::kSumSamples, detail::kSumSamples);
    std::array<double, Terms::kCount> sums{};
    for (std::int64_t first = 0; first < samples.count; first += kBlockSamples) {
      detail::SumBlock(Slice(samples, first, kBlockSamples), comparison.volume, comparison.placements[pose], pose,
                       terms, sums.data());
    }
    std::copy(sums.begin(), sums.end(), partials + task * Terms::kCount);
  });
}

}  // namespace cudafilters
