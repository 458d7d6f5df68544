#include "core/convolution/gaussian.h"

#include <numeric>

#include "core/convolution/deriche_fit.h"
#include "core/convolution/tiles.h"
#include "core/image/backend_choice.h"
#include "core/memory/buffer.h"

namespace cudafilters {
namespace {

using namespace convolution;

// The normalised symmetric kernel whose centre and right side are `half`.
std::vector<double> Unfold(const std::vector<double>& half) {
  std::vector<double> kernel(half.rbegin(), half.rend());
  kernel.insert(kernel.end(), half.begin() + 1, half.end());
  const double sum = std::accumulate(kernel.begin(), kernel.end(), 0.0);
  for (double& weight : kernel) {
    weight /= sum;
  }
  return kernel;
}

// From any voxel of an axis, every tap `length - 1` or more away falls on the replicated edge, so one stands for all.
std::vector<double> SampledGaussian(double sigma, std::int64_t length) {
  constexpr double kMostSummed = 1e5;  // Past this many taps the integral is as good as their sum.
  sigma = std::min(sigma, 1e100);
  const double radius = std::floor(4 * sigma + 0.5);
  if (radius == 0 || length == 1) {
    return {1};
  }
  const double summed = std::min(radius, std::max<double>(length, kMostSummed));
  std::vector<double> half(static_cast<std::size_t>(std::min<double>(radius + 1, length)));
  for (std::size_t i = 0; i <= static_cast<std::size_t>(summed); ++i) {
    half[std::min(i, half.size() - 1)] += std::exp(-0.5 * (i / sigma) * (i / sigma));
  }
  const auto integral = [&](double to) { return std::sqrt(kPi / 2) * sigma * std::erf(to / sigma / std::sqrt(2.0)); };
  half.back() += integral(radius + 0.5) - integral(summed + 0.5);
  return Unfold(half);
}

// Runs the passes along `axes` on tiles that hold whole lines of each.
void RunDeriche(const Executor& executor, TiledJob job, const std::vector<int>& axes, const Vec3& sigma) {
  for (const int axis : axes) {
    job.wholeAxes[axis] = true;
  }
  const auto spareVoxels = [&](const Index3& size) { return axes.size() > 1 ? Product(size) : 0; };
  const auto scratch = [&](const Index3& size) {
    return spareVoxels(size) * sizeof(float) + DericheScratchBytes(size);
  };
  ForEachTile<float>(executor, job, scratch, [&](const Source<float>& in, const Block<float>& out) {
    Buffer<float> spare(executor, spareVoxels(out.size));
    Block<const float> from = in.block;
    for (std::size_t pass = 0; pass < axes.size(); ++pass) {
      const int axis = axes[pass];
      const Block<float> to =
          (axes.size() - pass) % 2 == 1 ? out : Block<float>{spare.data(), out.size, DenseStrides(out.size)};
      const Deriche filter = DericheFor(sigma[axis] / job.input.geometry.spacing[axis]);
      executor.ThrowIfCancelled();
      executor.Dispatch([&](const auto& on) { ApplyDeriche(on, from, axis, filter, to); });
      from = {to.data, to.size, to.strides};
    }
  });
}

}  // namespace

Backend SmoothGaussian(const ImageView& input, const MutableImageView& output, double sigma, const Context& context) {
  if (!std::isfinite(sigma) || sigma < 0) {
    throw InputError(Concat("The Gaussian's sigma is ", sigma, "; give a finite length of 0 or more."));
  }
  CheckImages(input, output);
  AxisConvolutionSettings settings;
  for (int axis = 0; axis < input.geometry.dimension; ++axis) {
    settings.kernels[axis] = SampledGaussian(sigma / input.geometry.spacing[axis], input.geometry.size[axis]);
  }
  return ConvolveAxes(input, output, settings, context);
}

Backend RecursiveGaussian(const ImageView& input, const MutableImageView& output,
                          const RecursiveGaussianSettings& settings, const Context& context) {
  const Executor executor(Settle(context, JobCost{20e-9 * ValuesIn(input)}.With(input).With(output)));
  CheckImages(input, output);
  const Geometry& grid = input.geometry;
  if (output.geometry.size != grid.size) {
    throw InputError("The recursive Gaussian filters whole lines; give the output image the input's size.");
  }
  for (int axis = 0; axis < grid.dimension; ++axis) {
    if (!std::isfinite(settings.sigma[axis]) || settings.sigma[axis] <= 0) {
      throw InputError(Concat("The Gaussian's sigma is ", settings.sigma[axis], "; give a finite length above 0."));
    }
  }
  TiledJob job{input, output};
  job.truncate = settings.truncate;
  const std::vector<int> axes = grid.dimension == 2 ? std::vector{1, 0} : std::vector{2, 0, 1};
  // ITK's first pass reads doubles unrounded. Registrations amplify that last bit, so here the host takes that pass.
  const bool doubles =
      input.pixels.type == PixelType::Float64 && input.pixels.components == 1 && input.location == Location::Host;
  if (!doubles && Fits(executor, StagingBytes(executor, job, grid.size, PixelType::Float32) +
                                     grid.Voxels() * sizeof(float) + DericheScratchBytes(grid.size))) {
    RunDeriche(executor, job, axes, settings.sigma);
    return executor.backend();
  }
  // Then, or if no tile holds whole lines of every axis, the first pass waits for the others in host memory.
  const int components = input.pixels.components;
  Buffer<float> waiting(executor.host(), grid.Voxels() * components);
  const Index3 strides = DenseStrides(grid.size, components);
  if (const int axis = axes.front(); doubles) {
    executor.ThrowIfCancelled();
    ApplyDeriche(executor.host(),
                 Block<const double>{static_cast<const double*>(input.pixels.data), grid.size, input.pixels.strides},
                 axis, DericheFor(settings.sigma[axis] / grid.spacing[axis]), {waiting.data(), grid.size, strides});
  } else {
    TiledJob first = job;
    first.output = {{waiting.data(), PixelType::Float32, strides, components}, grid};
    first.progress = {0, 0.5};
    RunDeriche(executor, first, {axis}, settings.sigma);
  }
  job.input = {{waiting.data(), PixelType::Float32, strides, components}, grid};
  job.progress = {0.5, 1};
  RunDeriche(executor, job, {axes.begin() + 1, axes.end()}, settings.sigma);
  return executor.backend();
}

std::vector<double> WideDiscreteGaussianKernel(double variance, double maximumError, std::int64_t maximumRadius) {
  // Debye's expansion of exp(-variance) times the Bessel function I(n, variance), to its second term.
  const auto weight = [&](double n) {
    const double root = std::hypot(n, variance);
    const double correction = 1 + (3 - 5 * (n / root) * (n / root)) / (24 * root);
    return correction * std::exp(n * n / (root + variance) - n * std::asinh(n / variance)) / std::sqrt(2 * kPi * root);
  };
  std::vector<double> half{weight(0)};
  double sum = half[0];
  for (std::int64_t n = 1; n <= maximumRadius && sum < 1 - maximumError && half.back() > 0; ++n) {
    sum += 2 * half.emplace_back(weight(static_cast<double>(n)));
  }
  return Unfold(half);
}

}  // namespace cudafilters
