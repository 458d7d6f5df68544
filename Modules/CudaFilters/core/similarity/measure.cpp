#include "core/similarity/measure.h"

#include "core/similarity/host/pose_sums.h"

namespace cudafilters {

int PartialSums(const Host& /*host*/, const Comparison& comparison) {
  return static_cast<int>(DivideUp(comparison.samples.count, detail::kSumSamples));
}

void PoseCost::Reserve(const Executor& executor, int poses, int parts) {
  parts_ = parts;
  matches_ = Buffer<Match>(executor, poses);
  partials_ = Buffer<double>(executor, matches_.size() * parts * kAffineEntries);
}

void PoseCost::Reserve(const Executor& executor, const Comparison& comparison) {
  Reserve(executor, comparison.poses, executor.Dispatch([&](const auto& on) { return PartialSums(on, comparison); }));
}

}  // namespace cudafilters
