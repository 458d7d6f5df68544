#include "core/metrics/gradients.h"

#include "core/base/launch.h"
#include "core/convolution/deriche_fit.h"
#include "core/convolution/gaussian.h"
#include "core/metrics/resident.h"

namespace cudafilters::metrics {
namespace {

// A ramp that rises by 1 a voxel gives `scale`.
convolution::Deriche DerivativeFor(double sigma, double scale) {
  constexpr convolution::WavePair kGains{{{-0.6724, 3.4327}, {0.6724, -0.6100}}};  // Of ITK's fit.
  const convolution::WavePair poles = convolution::PolesFor(sigma);
  double slope = 0;
  for (int i = 0; i < 2; ++i) {
    slope -= 2 * (kGains[i] * poles[i] / ((1.0 - poles[i]) * (1.0 - poles[i]))).real();
  }
  convolution::Deriche filter{};
  for (int i = 0; i < 2; ++i) {
    const std::complex<double> gain = kGains[i] * scale / slope;
    filter.waves[i] = convolution::WaveOf(poles[i], gain);
    filter.centre += 2 * (gain / (1.0 - poles[i])).real();
  }
  return filter;
}

}  // namespace

Buffer<float> GaussianGradient(const Executor& executor, const Pixels& pixels, const Geometry& geometry) {
  const auto& spacing = geometry.spacing.entries;
  const double sigma = *std::max_element(spacing.begin(), spacing.begin() + geometry.dimension);
  Buffer<float> planes(executor, geometry.dimension * PlaneStride(geometry));
  Buffer<float> derivative(executor, geometry.Voxels());
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    const int across = axis == 0 ? 1 : 0;
    const auto reorder = [&](const Index3& of) { return Index3{of[axis], of[across], of[3 - axis - across]}; };
    const double inVoxels = sigma / spacing[axis];
    ForEach(executor, geometry.Voxels() / geometry.size[axis],
            DifferentiateLine{ValuesOf(pixels), derivative.data(), reorder(geometry.size), reorder(pixels.strides),
                              reorder(DenseStrides(geometry.size)), DerivativeFor(inVoxels, inVoxels)});
    executor.Wait();
    RecursiveGaussianSettings smoothing{{{sigma, sigma, sigma}}};
    smoothing.sigma[axis] = 1e-3 * spacing[axis];  // Too narrow to change anything.
    RecursiveGaussian(ViewOf(derivative.data(), geometry, LocationOf(executor)),
                      MutableViewOf(planes.data() + axis * PlaneStride(geometry), geometry, LocationOf(executor)),
                      smoothing, NestedContext(executor));
  }
  return planes;
}

}  // namespace cudafilters::metrics
