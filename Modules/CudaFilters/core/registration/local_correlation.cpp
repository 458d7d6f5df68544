#include "core/registration/local_correlation.h"

#include "core/convolution/host/fused_filter.h"
#include "core/convolution/pyramid.h"

namespace cudafilters {

Vec3 AxisScales(const Geometry& grid) {
  // Halfway between equal in voxels and equal in millimetres, which would leave thick slices almost unconnected.
  Vec3 scales;
  for (int axis = 0; axis < 3; ++axis) {
    scales[axis] = grid.size[axis] > 1 ? std::sqrt(FinestSpacing(grid) / grid.spacing[axis]) : 0;
  }
  return scales;
}

Window<3> WideWindow(const Geometry& grid) {
  constexpr float kNoise = 0.02F;
  return {BoxKernels<3>(7 * AxisScales(grid)), kNoise * kNoise};
}

Window<1> NarrowWindow(const Geometry& grid) {
  // An edge that is strong in one contrast can be very faint in another.
  constexpr float kNoise = 0.002F;
  const Vec3 scales = AxisScales(grid);
  return {BinomialKernels<1>(0.5 * (Diagonal(scales) * scales)), kNoise * kNoise};
}

template <int kRadius>
void ScoreAllWindows(const Executor& executor, const Window<kRadius>& window, const LocalPair& pair, bool squared,
                     float* correlations, Field& coefficients) {
  FilterFused(
      executor, coefficients.grid.size, window.kernels,
      ScoreWindows<kRadius>{pair, window.floor, squared ? 1.0F : 0.0F, correlations, coefficients.mutableView()});
}

template void ScoreAllWindows(const Executor&, const Window<1>&, const LocalPair&, bool, float*, Field&);
template void ScoreAllWindows(const Executor&, const Window<3>&, const LocalPair&, bool, float*, Field&);

}  // namespace cudafilters
