#include <filesystem>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/ITK/itk_images.h"
#include "Testing/Support/shell.h"
#include "core/base/stopwatch.h"
#include "core/memory/buffer.h"
#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaDiscreteGaussianImageFilter.h"
#include "itkCudaFFTConvolutionImageFilter.h"
#include "itkCudaSmoothingRecursiveGaussianImageFilter.h"

namespace cudafilters::convolution_benchmark {
namespace {

using Image = itk::Image<float, 3>;
using Method = ConvolutionMethod;

// The values of peers/cupy_convolution.py.
TestImage Noise(const Index3& size) {
  TestImage image{CentredGrid(size, {{1, 1, 1}}), std::vector<float>(Product(size))};
  for (std::uint64_t i = 0; i < image.voxels.size(); ++i) {
    image.voxels[i] = static_cast<float>(static_cast<double>((i * i + i) % 65521) / 65521);
  }
  return image;
}

TestImage Noise(std::int64_t side) {
  return Noise({side, side, side});
}

void CheckAgreement(const std::string& name, const std::vector<double>& ours, const std::vector<double>& peer) {
  if (!(LargestDifference(ours, peer) <= 1e-5 * LargestDifference(peer, std::vector<double>(peer.size())))) {
    throw Error(name + " differs from its peer.");
  }
}

// An image and room for a result in a back end's own memory. Calls reuse one stream.
struct Resident {
  Resident(Backend backend, const Index3& size)
      : executor(Context{backend, nullptr, 0, {}, {}}),
        grid(CentredGrid(size, {{1, 1, 1}})),
        in(executor, Noise(size).voxels),
        out(executor, in.size()),
        location(backend == Backend::Cuda ? Location::Device : Location::Host) {
    context.backend = backend;
    executor.Dispatch([&](const auto& on) {
      if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
        context.stream = on.stream;
      }
    });
  }

  ImageView input() const { return ViewOf(in.data(), grid, location); }
  MutableImageView output() { return MutableViewOf(out.data(), grid, location); }
  double Time(int runs, const TestImage& kernel, const ConvolutionSettings& settings) {
    return Milliseconds(runs, [&] { Convolve(input(), kernel.view(), output(), settings, context); });
  }

  Executor executor;
  Context context;
  Geometry grid;
  Buffer<float> in;
  Buffer<float> out;
  Location location;
};

// CuPy's time for a row whose result is in `ours`, or the stated one where CuPy cannot run.
Peer Cupy(const std::string& row, const Buffer<float>& ours, double stated) {
  const Outcome outcome = RunCupy("convolution", row);
  std::istringstream words(outcome.out);
  double milliseconds = 0;
  if (outcome.status != 0 || !(words >> milliseconds)) {
    return {"CuPy", stated, false};
  }
  const std::vector<float> voxels = ours.ToVector();
  std::vector<double> probes;
  for (std::size_t i = 0; i < voxels.size(); i += voxels.size() / 64 + 4099) {
    probes.push_back(voxels[i]);
  }
  CheckAgreement("Row " + row, probes, {std::istream_iterator<double>(words), {}});
  return {"CuPy", milliseconds, true};
}

void BenchmarkKernels(Table& table) {
  Resident job(Backend::Cuda, {512, 512, 512});
  const auto floor = [](double taps) { return DeviceFloor(8 * kVoxelsOf512Cubed, taps * kVoxelsOf512Cubed); };
  const auto row = [&](int side, const ConvolutionSettings& settings, double stated, double ratio) {
    const double time = job.Time(21, Noise(side), settings);
    table.Faster(Concat("Convolution ", side, "^3, ", settings.method, ", 512^3 on the device"), time, "ms",
                 Cupy(Concat(side), job.out, stated), ratio,
                 floor(settings.method == Method::Direct ? side * side * side : 0));
    return time;
  };
  const Peer copy = Cupy("copy", job.in, 0.26);
  table.Note(copy.measured ? "Device copy, 512^3" : "Device copy, 512^3 (stated)", copy.value, "ms");
  const double smallest = row(3, {Method::Direct}, 2.09, 5);
  table.AtMost("  over the device copy", smallest / copy.value, "x", 1.6);
  row(7, {Method::Direct}, 22.6, 10);
  row(31, {Method::Fft, ConvolutionBoundary::Zero}, 9.9, 1.5);
  const double smoothing = Milliseconds(21, [&] { SmoothGaussian(job.input(), job.output(), 2, job.context); });
  table.Faster("Gaussian, sigma 2, 512^3 on the device", smoothing, "ms", Cupy("gaussian", job.out, 4.5), 5,
               floor(3 * 17));
  table.Note("Recursive Gaussian, 512^3 on the device",
             Milliseconds(9, [&] { RecursiveGaussian(job.input(), job.output(), {}, job.context); }), "ms");
}

// Times `Update()` on a new filter, whose output is therefore new memory.
template <class Ours, class Stock, class Configure>
void CompareCalls(Table& table, const std::string& name, const std::string& peerName, double cudaRatio,
                  double hostRatio, const Configure& configure, bool boundByBus = false) {
  static const auto image = ToItk<float, 3>(Noise(256));
  const auto time = [&](int runs, const auto& make, std::vector<double>& result) {
    std::vector<double> times;
    for (int run = 0; run <= runs; ++run) {
      const auto filter = make();
      filter->SetInput(image);
      configure(*filter);
      Stopwatch stopwatch;
      filter->Update();
      if (run > 0) {
        times.push_back(1000 * stopwatch.Lap());
      } else {
        result = ValuesOf(*filter->GetOutput());
      }
    }
    return Median(times);
  };
  std::vector<double> truth;
  const Peer stock{peerName, time(3, Stock::New, truth), true};
  for (const Backend backend : {Backend::Cuda, Backend::Host}) {
    if (backend == Backend::Host || ResolveBackend(Backend::Auto) == Backend::Cuda) {
      const auto make = [&] {
        auto filter = Ours::New();
        filter->SetBackend(backend);
        return filter;
      };
      std::vector<double> result;
      const double ours = time(9, make, result);
      CheckAgreement(name, result, truth);
      table.Faster(Concat(name, ", 256^3 Update(), ", backend), ours, "ms", stock,
                   backend == Backend::Cuda ? cudaRatio : hostRatio,
                   CallFloor(backend, kBytesOf256Cubed, kBytesOf256Cubed));
      if (boundByBus && backend == Backend::Cuda) {
        table.AtMost("  time", ours, "ms", 3);
      }
    }
  }
}

void BenchmarkConvolution(Table& table) {
  if (ResolveBackend(Backend::Auto) == Backend::Cuda) {
    BenchmarkKernels(table);
  }
  const auto kernelOf = [](int side) {
    return [kernel = ToItk<float, 3>(Noise(side))](auto& filter) { filter.SetKernelImage(kernel); };
  };
  using Direct = itk::CudaConvolutionImageFilter<Image>;
  CompareCalls<Direct, itk::ConvolutionImageFilter<Image>>(table, "Convolution 3^3", "ITK", 15, 4, kernelOf(3), true);
  CompareCalls<Direct, itk::ConvolutionImageFilter<Image>>(table, "Convolution 7^3", "ITK", 300, 20, kernelOf(7));
  // The peer is named after the FFT that ITK's factory gives it.
  const std::string transform =
      itk::RealToHalfHermitianForwardFFTImageFilter<itk::Image<double, 3>>::New()->GetNameOfClass();
  CompareCalls<itk::CudaFFTConvolutionImageFilter<Image>, itk::FFTConvolutionImageFilter<Image>>(
      table, "Convolution 31^3, fft", transform.rfind("FFTW", 0) == 0 ? "ITK, FFTW" : "ITK, VNL", 120, 2, kernelOf(31));
  CompareCalls<itk::CudaDiscreteGaussianImageFilter<Image>, itk::DiscreteGaussianImageFilter<Image>>(
      table, "Discrete Gaussian", "ITK", 20, 4, [](auto& filter) { filter.SetVariance(4); }, true);
  CompareCalls<itk::CudaSmoothingRecursiveGaussianImageFilter<Image>,
               itk::SmoothingRecursiveGaussianImageFilter<Image>>(table, "Recursive Gaussian", "ITK", 12, 2,
                                                                  [](auto& filter) { filter.SetSigma(2); });
}

// Each method against the kernel's size. report/plot_convolution.py draws these rows.
void BenchmarkCrossover(Table& table) {
  for (const Backend backend : {Backend::Cuda, Backend::Host}) {
    if (backend == Backend::Cuda && ResolveBackend(Backend::Auto) != Backend::Cuda) {
      continue;
    }
    for (const bool flat : {false, true}) {
      const std::int64_t length = (flat ? 4096 : 256) * (backend == Backend::Cuda ? 2 : 1);
      Resident job(backend, {length, length, flat ? 1 : length});
      for (const std::int64_t side : {3, 5, 7, 8, 9, 11, 15, 21, 27, 31, 35}) {
        TestImage ones = Noise({side, side, flat ? 1 : side});
        std::fill(ones.voxels.begin(), ones.voxels.end(), 1);
        for (const Method method : {Method::Direct, Method::Separable, Method::Fft}) {
          if (method != Method::Direct || ones.voxels.size() < 4000) {
            const char* power = flat ? "^2" : "^3";
            table.Note(Concat("Crossover ", backend, ' ', length, power, ' ', method, ' ', side, power),
                       job.Time(3, ones, {method}), "ms");
          }
        }
      }
    }
  }
}

const BenchmarkGroup kConvolution("convolution", BenchmarkConvolution);
const BenchmarkGroup kCrossover("crossover", BenchmarkCrossover);

}  // namespace
}  // namespace cudafilters::convolution_benchmark
