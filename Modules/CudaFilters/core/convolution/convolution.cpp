#include "core/convolution/convolution.h"

#include "core/convolution/cost_model.h"
#include "core/convolution/fft.h"
#include "core/convolution/taps.h"
#include "core/convolution/tiles.h"
#include "core/image/backend_choice.h"

namespace cudafilters {
namespace {

using namespace convolution;

// How far a kernel may be from a product of rows. The first allows for weights that were stored as float.
constexpr double kFloatTolerance = 5e-7;
constexpr double kDoubleTolerance = 1e-13;

bool ComputesInFloat(const TiledJob& job) {
  return job.input.pixels.type == PixelType::Float32 && job.output.pixels.type == PixelType::Float32;
}

// Seconds on one host thread.
double HostWork(ConvolutionMethod method, const Index3& kernelSize, const ImageView& input,
                const MutableImageView& output) {
  constexpr double kThreadsOfModel = 12;  // What the 16 of its fit are worth.
  const Workload work{Backend::Host, output.geometry.size, kernelSize, ComputesInFloat({input, output})};
  return 1e-9 * kThreadsOfModel * EstimateCost(method, work) * output.pixels.components;
}

ConvolutionMethod Cheapest(const Executor& executor, const Workload& work, bool separable) {
  ConvolutionMethod best = ConvolutionMethod::Direct;
  const auto beatsBest = [&](ConvolutionMethod method) {
    return EstimateCost(method, work) < EstimateCost(best, work);
  };
  if (separable && beatsBest(ConvolutionMethod::Separable)) {
    best = ConvolutionMethod::Separable;
  }
  if (beatsBest(ConvolutionMethod::Fft) && executor.Dispatch([](const auto& on) { return CanTransform(on); })) {
    best = ConvolutionMethod::Fft;
  }
  return best;
}

template <class Real>
void RunSeparable(const Executor& executor, const TiledJob& job, const AxisTaps& rows) {
  const auto scratch = [&](const Index3& size) { return 2 * Product(WindowOf(size, job.kernelSize)) * sizeof(Real); };
  ForEachTile<Real>(executor, job, scratch, [&](const Source<Real>& in, const Block<Real>& out) {
    executor.Dispatch([&](const auto& on) { ApplySeparable(on, in, rows, out); });
  });
}

// Returns the method that ran. Unless the FFT was `demanded`, a tile that it would spoil is summed directly.
template <class Real>
ConvolutionMethod RunDense(const Executor& executor, TiledJob job, const Taps& taps, ConvolutionMethod method,
                           bool demanded) {
  const bool fft = method == ConvolutionMethod::Fft;
  job.overlaps = !fft;  // It would transform each slab's margins again.
  if (!fft && executor.backend() == Backend::Host) {
    // A call can be cancelled between tiles, so each is a fraction of a second's work for the threads at hand. Where a
    // row is cut decides how its end is rounded, and the thread count must change no bit.
    constexpr std::int64_t kProductsPerThread = std::int64_t{1} << 31;
    job.mostHostVoxels =
        std::min(job.mostHostVoxels, kProductsPerThread / Product(taps.size) * executor.host().threads);
    job.wholeAxes[0] = true;
  }
  const auto scratch = [&](const Index3& size) {
    return fft ? FftScratchBytes(size, taps.size, sizeof(Real)) : taps.weights.size() * sizeof(Real);
  };
  ForEachTile<Real>(executor, job, scratch, [&](const Source<Real>& in, const Block<Real>& out) {
    if (!fft || !ApplyFft(executor, in, taps, out, !demanded)) {
      executor.Dispatch([&](const auto& on) { ApplyDirect(on, in, taps, out); });
      method = ConvolutionMethod::Direct;
    }
  });
  return method;
}

}  // namespace

ConvolutionResult Convolve(const ImageView& input, const ImageView& kernel, const MutableImageView& output,
                           const ConvolutionSettings& settings, const Context& context) {
  CheckImages(input, output);
  CheckKernel(kernel);
  const auto onHost = [&](ConvolutionMethod method) { return HostWork(method, kernel.geometry.size, input, output); };
  const double hostWork = settings.method == ConvolutionMethod::Auto
                              ? std::min(onHost(ConvolutionMethod::Direct), onHost(ConvolutionMethod::Fft))
                              : onHost(settings.method);
  JobCost cost = JobCost{hostWork}.With(input).With(kernel).With(output);
  if constexpr (kBuiltWithCuda) {
    if (settings.method == ConvolutionMethod::Fft) {
      cost.cudaLack = []() -> std::string { return CanTransform(Cuda{}) ? "" : "cuFFT cannot be loaded"; };
    }
  }
  const Executor executor(Settle(context, cost));
  const Taps taps = ReadTaps(executor, kernel, settings.normalize);
  if (input.geometry.dimension == 2 && taps.size[2] > 1) {
    throw InputError(Describe("The kernel", kernel) + " is 3D and the image is 2D; give a 2D kernel.");
  }
  const Boundaries boundaries{settings.boundary, settings.boundary, settings.boundary};
  const TiledJob job{input, output, taps.size, boundaries, settings.outside, settings.truncate};
  const bool inFloat = ComputesInFloat(job);
  const bool demanded = settings.method != ConvolutionMethod::Auto;
  const bool floatWillDo = demanded || output.pixels.type == PixelType::Float32;
  const std::optional<AxisTaps> rows = Factorize(taps, floatWillDo ? kFloatTolerance : kDoubleTolerance);
  const Workload work{executor.backend(), output.geometry.size, taps.size, inFloat,
                      executor.backend() == Backend::Cuda ? QueryCardRates() : CardRates()};
  const ConvolutionMethod method = demanded ? settings.method : Cheapest(executor, work, rows.has_value());

  if (method != ConvolutionMethod::Separable) {
    return {executor.backend(), (inFloat ? RunDense<float> : RunDense<double>)(executor, job, taps, method, demanded)};
  }
  if (!rows) {
    throw InputError(Describe("The kernel", kernel) +
                     " is not separable into one row an axis; choose the method auto, direct or fft.");
  }
  (inFloat ? RunSeparable<float> : RunSeparable<double>)(executor, job, *rows);
  return {executor.backend(), method};
}

Backend ConvolveAxes(const ImageView& input, const MutableImageView& output, const AxisConvolutionSettings& settings,
                     const Context& context) {
  CheckImages(input, output);
  AxisTaps rows{settings.kernels};
  for (std::vector<double>& row : rows.weights) {
    if (row.empty() || !std::all_of(row.begin(), row.end(), [](double weight) { return std::isfinite(weight); })) {
      throw InputError(
          "The kernel of an axis is empty or not finite; give it numbers, or a single 1 to skip the axis.");
    }
    std::reverse(row.begin(), row.end());
  }
  if (settings.truncate && IsInteger(output.pixels.type)) {
    rows.betweenPasses = VisitPixelType(output.pixels.type, [](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      return Quantizer{true, static_cast<double>(Limits::lowest()), static_cast<double>(Limits::max())};
    });
  }
  const double hostWork = HostWork(ConvolutionMethod::Separable, rows.Size(), input, output);
  const Executor executor(Settle(context, JobCost{hostWork}.With(input).With(output)));
  const TiledJob job{input, output, rows.Size(), settings.boundaries, settings.outside, settings.truncate};
  (ComputesInFloat(job) ? RunSeparable<float> : RunSeparable<double>)(executor, job, rows);
  return executor.backend();
}

}  // namespace cudafilters
