#include "core/itk_v4/gradients.h"

#include "core/base/launch.h"
#include "core/convolution/deriche_fit.h"
#include "core/itk_v4/resident.h"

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
  Buffer<double> halves(executor, geometry.Voxels());
  const Index3 strides = DenseStrides(geometry.size);
  for (int axis = 0; axis < geometry.dimension; ++axis) {
    float* const plane = planes.data() + axis * PlaneStride(geometry);
    ForEach(executor, geometry.Voxels() / geometry.size[axis],
            DifferentiateLine{ValuesOf(pixels), halves.data(), plane, WithAxisFirst(geometry.size, axis),
                              WithAxisFirst(pixels.strides, axis), WithAxisFirst(strides, axis),
                              DerivativeFor(sigma / spacing[axis], sigma)});
    float* latest = plane;
    auto* spare = reinterpret_cast<float*>(halves.data());
    for (int other = 0; other < geometry.dimension; ++other) {
      if (other != axis) {
        executor.Dispatch([&](const auto& on) {
          ApplyDeriche(on, {latest, geometry.size, strides}, other, convolution::DericheFor(sigma / spacing[other]),
                       {spare, geometry.size, strides});
        });
        std::swap(latest, spare);
      }
    }
    ForEach(executor, geometry.Voxels(), DivideBySpacing{latest, spacing[axis], plane});
  }
  return planes;
}

}  // namespace cudafilters::metrics
