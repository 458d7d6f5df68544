#include "core/convolution/cost_model.h"

#include "core/convolution/fft.h"

namespace cudafilters::convolution {
namespace {

// Picoseconds for float; double is taken to cost twice as much. The rates for a voxel are fitted to the benchmark group
// "crossover" on an H200 and its 16 host cores.
struct Rates {
  double pass;         // To read and write a voxel.
  double directTap;    // For each tap and voxel.
  double axisTap;      // Likewise.
  double fftVoxel;     // For each complex voxel of the padded planes.
  double fftDepthTap;  // For each complex voxel and each slice of the kernel.
  double fftCall;      // Once.
};

constexpr Rates kCudaRates{2.7, 0.067, 0.06, 36, 0.3, 1e8};
constexpr Rates kHostRates{100, 5.6, 6, 5000, 10, 2e8};
constexpr double kSmallCubeVoxel = 1.8;
constexpr double kSmallCubeTap = 0.039;

}  // namespace

double EstimateCost(ConvolutionMethod method, const Workload& work) {
  const bool cuda = work.backend == Backend::Cuda;
  const Rates& rates = cuda ? kCudaRates : kHostRates;
  const Index3& kernel = work.kernelSize;
  const auto voxels = static_cast<double>(Product(work.size));
  const double nanoseconds = work.inFloat ? 1e-3 : 2e-3;
  if (method == ConvolutionMethod::Fft) {
    const auto complexVoxels = static_cast<double>(Product(PlaneLayout(work.size, kernel).Forward()));
    return nanoseconds * (rates.fftCall + complexVoxels * (rates.fftVoxel + rates.fftDepthTap * kernel[2]));
  }
  if (method == ConvolutionMethod::Separable) {
    const int passes = kernel[2] > 1 ? 2 : 1;
    return nanoseconds * voxels * (passes * rates.pass + rates.axisTap * (kernel[0] + kernel[1] + kernel[2]));
  }
  if (cuda && work.inFloat && IsSmallCube(kernel)) {
    return nanoseconds * voxels * (kSmallCubeVoxel + kSmallCubeTap * Product(kernel));
  }
  // The tiled CUDA kernel loads a tile for each slice of the kernel.
  return nanoseconds * voxels * (rates.pass * (cuda ? kernel[2] : 1) + rates.directTap * Product(kernel));
}

}  // namespace cudafilters::convolution
