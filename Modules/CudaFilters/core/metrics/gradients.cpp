#include "core/metrics/gradients.h"

#include <complex>

#include "core/base/launch.h"
#include "core/convolution/gaussian.h"
#include "core/metrics/resident.h"

namespace cudafilters::metrics {
namespace {

// A ramp that rises by 1 a voxel gives `scale`.
convolution::Deriche DerivativeFor(double sigma, double scale) {
  using Number = std::complex<double>;
  // The fit that ITK uses for the first derivative, as amplitudes and exponents for a sigma of one voxel.
  constexpr std::array<Number, 2> kGains{{{-0.6724, 3.4327}, {0.6724, -0.6100}}};
  constexpr std::array<Number, 2> kExponents{{{-1.3932, 0.6681}, {-1.3732, 2.0787}}};
  std::array<Number, 2> poles;
  double slope = 0;
  for (int i = 0; i < 2; ++i) {
    poles[i] = std::exp(kExponents[i] / sigma);
    slope -= 2 * (kGains[i] * poles[i] / ((1.0 - poles[i]) * (1.0 - poles[i]))).real();
  }
  convolution::Deriche filter{};
  for (int i = 0; i < 2; ++i) {
    const Number gain = kGains[i] * scale / slope;
    const Number steady = 1.0 / (1.0 - poles[i]);
    filter.waves[i] = {poles[i].real(), poles[i].imag(), gain.real(), gain.imag(), steady.real(), steady.imag()};
    filter.centre += 2 * (gain * steady).real();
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
