#pragma once

#include "core/deformable/search.h"
#include "core/deformable/voxels.h"

namespace cudafilters {

struct ContestConstants {
  /// Where tissue meets missing data, a search of everything has to agree by this much more than one of what both
  /// images show.
  double leastGain = 0.003;
  double nearest = 1.5;  ///< In the first level's voxels. The start is tried too if it is this far from the linear map,
  double furthest = 8;   ///< and no further than this.
  double region = 10;    ///< In the last level's voxels. The two results are compared over regions of this size.
  double chanceGain = 0.015;  ///< That from the start takes over where its descriptors match better by more than this,
  double clearGain = 0.022;   ///< and wholly from this on.

  template <class Visit>
  void VisitAll(const Visit& visit) {
    visit("least_gain", leastGain);
    visit("nearest", nearest);
    visit("furthest", furthest);
    visit("region", region);
    visit("chance_gain", chanceGain);
    visit("clear_gain", clearGain);
  }
};

/// The stage that runs the `Search`, more than once where one run is known to go astray, and keeps what matches best.
std::unique_ptr<Stage> MakeSearchContest(const Search& search, const ContestConstants& constants);

struct SubtractVoxel {
  const float* subtrahend;
  float* values;

  CUDAFILTERS_HD void operator()(std::int64_t i) const { values[i] -= subtrahend[i]; }
};

/// Moves a field all the way to its rival as the rival's gain rises from `chanceGain` to `clearGain`.
struct TakeOver {
  Extended gains;
  float chanceGain;
  float clearGain;
  FieldView rival;
  MutableFieldView field;

  CUDAFILTERS_HD void operator()(const Index3& index) const {
    const Int3 voxel = ToInt3(index);
    if (const float share = (gains(index) - chanceGain) / (clearGain - chanceGain); share > 0) {
      field.Set(voxel, field.At(voxel) + std::min(share, 1.0F) * (rival.At(voxel) - field.At(voxel)));
    }
  }
};

}  // namespace cudafilters
