#include "core/base/cuda/launch.cuh"
#include "core/sets/label_pairs.h"
#include "core/sets/packing.h"
#include "core/sets/scoring.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const sets::PackMasks&);
template void ForEach(const Cuda&, std::int64_t, const sets::PadBits&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::CountMembers&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::PackLists&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::UnpackBits&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::InvertLists&);
template void ForEachVoxel(const Cuda&, const Index3&, const sets::ReadLabels&);
template void ForEachVoxel(const Cuda&, const Index3&, const sets::StoreScores&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::CollectMatches&);
template void ForEachTeam(const Cuda&, std::int64_t, const sets::KeepBest&);

}  // namespace cudafilters
