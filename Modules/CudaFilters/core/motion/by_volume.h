#pragma once

#include "core/motion/series.h"
#include "core/resampling/resample.h"

// What is done to a series with a pose for each volume.

namespace cudafilters {

/// A chain in which some steps differ from volume to volume.
class SeriesTransform {
 public:
  explicit SeriesTransform(std::int64_t volumes) : volumes_(volumes) {}

  void Append(const TransformChain& next);
  /// Throws `InputError`, which `subject` opens, unless there is an invertible pose for each volume.
  void Append(const std::vector<Affine>& poses, bool inverted, const std::string& subject);

  /// One chain for all volumes, or else one for each.
  const std::vector<TransformChain>& chains() const { return chains_; }

 private:
  std::int64_t volumes_;
  std::vector<TransformChain> chains_{1};
};

/// Resamples each volume through its own chain, in place of the one in `settings`. Fields cross the bus once.
void ResampleByVolume(const SeriesView& input, const MutableSeriesView& output,
                      const std::vector<TransformChain>& chains, ResampleSettings settings,
                      const Context& context = {});

/// The mean of each voxel's finite values, or NaN if it has none. Both views are in one kind of memory.
void AverageVolumes(const SeriesView& series, const MutableImageView& mean, const Context& context = {});

}  // namespace cudafilters
