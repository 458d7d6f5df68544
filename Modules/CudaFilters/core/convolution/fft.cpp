#include "core/convolution/fft.h"

#include "core/base/launch.h"
#include "core/memory/buffer.h"

namespace cudafilters::convolution {

std::int64_t FastLength(std::int64_t length) {
  for (;; ++length) {
    std::int64_t rest = length;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) {
        rest /= factor;
      }
    }
    if (rest == 1) {
      return length;
    }
  }
}

std::size_t FftScratchBytes(const Index3& outputSize, const Index3& kernelSize, std::size_t realBytes) {
  // The spectra, and as much again for either their sums or cuFFT's work area.
  return (4 * Product(PlaneLayout(outputSize, kernelSize).Forward()) + Product(kernelSize)) * realBytes;
}

template <class Real>
bool ApplyFft(const Executor& executor, const Source<Real>& in, const Taps& taps, const Block<Real>& out,
              bool onlyIfFinite) {
  const PlaneLayout layout(out.size, taps.size);
  const Index3 forward = layout.Forward();
  const std::int64_t planeVoxels = forward[0] * forward[1];
  std::vector<Real> scaled(taps.weights.size());
  std::transform(taps.weights.begin(), taps.weights.end(), scaled.begin(),
                 [&](double weight) { return static_cast<Real>(weight / planeVoxels); });
  const Buffer<Real> weights(executor, scaled);

  Buffer<Complex<Real>> spectra(executor, Product(forward));
  ForEachVoxel(executor, forward, PackVoxel<Real>{in, weights.data(), layout, spectra.data()});
  executor.Dispatch([&](const auto& on) { TransformPlanes(on, spectra.data(), forward); });
  if (onlyIfFinite) {
    Buffer<int> spoiled(executor, forward[2]);
    ForEach(executor, forward[2], FlagSpoiledPlane<Real>{spectra.data(), planeVoxels, spoiled.data()});
    if (spoiled.ToVector() != std::vector<int>(forward[2], 0)) {
      return false;
    }
  }
  executor.ThrowIfCancelled();

  Buffer<Complex<Real>> sums(executor, Product(layout.inverse));
  executor.Dispatch([&](const auto& on) { CombineSlices(on, spectra.data(), layout, sums.data()); });
  spectra = {};
  executor.Dispatch([&](const auto& on) { TransformPlanes(on, sums.data(), layout.inverse); });
  ForEachVoxel(executor, {out.size[0], layout.half, out.size[2]}, UnpackVoxel<Real>{sums.data(), layout, out});
  return true;
}

template bool ApplyFft(const Executor&, const Source<float>&, const Taps&, const Block<float>&, bool);
template bool ApplyFft(const Executor&, const Source<double>&, const Taps&, const Block<double>&, bool);

}  // namespace cudafilters::convolution
