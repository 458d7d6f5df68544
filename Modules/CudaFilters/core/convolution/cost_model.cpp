#include "core/convolution/cost_model.h"

#include "core/convolution/fft.h"

namespace cudafilters::convolution {
namespace {

// Picoseconds for float. The rates for a voxel are fitted to the benchmark group "crossover" on an H200 and its 16 host
// cores.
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
// The share of a transform's time on that card that its arithmetic alone would take, by a count of operations.
constexpr double kFftArithmeticShare = 0.1;

}  // namespace

double EstimateCost(ConvolutionMethod method, const Workload& work) {
  const bool cuda = work.backend == Backend::Cuda;
  const Rates& rates = cuda ? kCudaRates : kHostRates;
  const Index3& kernel = work.kernelSize;
  const auto voxels = static_cast<double>(Product(work.size));
  // Nanoseconds for each picosecond of the fit. The host is taken to need twice as long for double.
  const double width = work.inFloat ? 1e-3 : 2e-3;
  const double memory = width * (cuda ? work.card.MemorySlowness() : 1);
  const double arithmetic = cuda ? 1e-3 * work.card.ArithmeticSlowness(work.inFloat) : width;
  if (method == ConvolutionMethod::Fft) {
    const auto complexVoxels = static_cast<double>(Product(PlaneLayout(work.size, kernel).Forward()));
    return width * rates.fftCall +
           complexVoxels * (std::max(memory, kFftArithmeticShare * arithmetic) * rates.fftVoxel +
                            arithmetic * rates.fftDepthTap * kernel[2]);
  }
  if (method == ConvolutionMethod::Separable) {
    const int passes = kernel[2] > 1 ? 2 : 1;
    return voxels * (memory * passes * rates.pass + arithmetic * rates.axisTap * (kernel[0] + kernel[1] + kernel[2]));
  }
  if (cuda && work.inFloat && IsSmallCube(kernel)) {
    return voxels * (memory * kSmallCubeVoxel + arithmetic * kSmallCubeTap * Product(kernel));
  }
  // The tiled CUDA kernel loads a tile for each slice of the kernel.
  return voxels * (memory * rates.pass * (cuda ? kernel[2] : 1) + arithmetic * rates.directTap * Product(kernel));
}

}  // namespace cudafilters::convolution
