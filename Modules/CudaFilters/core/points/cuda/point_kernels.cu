#include "core/base/cuda/launch.cuh"
#include "core/points/point_kernels.h"

namespace cudafilters {

template void ForEach(const Cuda&, std::int64_t, const matching::FitBoxes&);
template void ForEach(const Cuda&, std::int64_t, const matching::MovePoints&);
template void ForEach(const Cuda&, std::int64_t, const matching::NearPass&);
template void ForEach(const Cuda&, std::int64_t, const matching::FindNearest&);
template void ForEach(const Cuda&, std::int64_t, const matching::FindNearestByCovariance&);
template void ForEach(const Cuda&, std::int64_t, const matching::EstimateCovariances&);
template void ForEachTeam(const Cuda&, std::int64_t, const matching::SumMoments&);
template void ForEachTeam(const Cuda&, std::int64_t, const matching::SumKernels&);

}  // namespace cudafilters
