#include "Examples/Pipelines/mean_distance.h"
#include "Examples/head_image.h"
#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Pipelines/factory_on.h"
#include "itkCudaStockMetricInstances.h"

// The stock metric's code comes from the pipelines' library, where it is fully optimised.

namespace cudafilters::metrics_benchmark {
namespace {

using pipelines::Image;
using Mattes = itk::MattesMutualInformationImageToImageMetricv4<Image, Image>;

const Affine kMotion{Rotation({{1, 2, 3}}, 0.08) * Diagonal({{1.03, 0.98, 1}}), {{4, -3, 2}}};

struct Heads {
  Heads(std::int64_t side, Contrast contrast)
      : spacing(208.0 / static_cast<double>(side)),
        fixed(HeadImage(CentredGrid({side, side, side}, {{spacing, spacing, spacing}}), Contrast::T1)),
        moving(HeadImage(itk::CudaFiltersBridge::GeometryOf(*fixed), contrast, Inverse(kMotion))) {}

  double spacing;
  Image::Pointer fixed;
  Image::Pointer moving;
};

std::vector<Backend> Backends() {
  return ResolveBackend(Backend::Auto) == Backend::Cuda ? std::vector{Backend::Cuda, Backend::Host}
                                                        : std::vector{Backend::Host};
}

struct Evaluation {
  double milliseconds = 0;
  double value = 0;
  Mattes::DerivativeType derivative;
  std::size_t points = 0;
};

Evaluation Evaluate(const Heads& heads, bool gradientFilter, int rounds) {
  const Mattes::Pointer metric = Mattes::New();
  metric->SetFixedImage(heads.fixed);
  metric->SetMovingImage(heads.moving);
  metric->SetMovingTransform(itk::CudaFiltersBridge::ToTransform<3>(Affine{{}, {{1, 0.7, -0.4}}} * kMotion, {}));
  metric->SetUseMovingImageGradientFilter(gradientFilter);
  metric->Initialize();
  Evaluation result;
  result.milliseconds = Milliseconds(rounds, [&] { metric->GetValueAndDerivative(result.value, result.derivative); });
  result.points = metric->GetNumberOfValidPoints();
  return result;
}

void BenchmarkMattes(Table& table) {
  const Heads heads(256, Contrast::T2);
  for (const bool gradientFilter : {true, false}) {
    // Both images are read for the histogram, and again for the derivative.
    const double bytes = (gradientFilter ? 7 : 4) * kBytesOf256Cubed;
    const Evaluation stock = Evaluate(heads, gradientFilter, 3);
    for (const Backend backend : Backends()) {
      const FactoryOn factory(backend);
      const Evaluation ours = Evaluate(heads, gradientFilter, backend == Backend::Cuda ? 31 : 5);
      const double valueError = std::abs(ours.value / stock.value - 1);
      const double derivativeError = (ours.derivative - stock.derivative).inf_norm() / stock.derivative.inf_norm();
      if (ours.points != stock.points || !(valueError <= 1e-5 && derivativeError <= 1e-4)) {
        throw Error(Concat("Mattes differs from stock ITK's by ", valueError, " in its value and ", derivativeError,
                           " in its derivative, over ", ours.points, " points for ITK's ", stock.points, "."));
      }
      table.Faster(Concat("Mattes 256^3, ", gradientFilter ? "gradient filter, " : "central differences, ", backend),
                   ours.milliseconds, "ms", {"ITK", stock.milliseconds, true}, backend == Backend::Cuda ? 1000 : 5,
                   backend == Backend::Cuda ? DeviceFloor(bytes) : CallFloor(backend, bytes, 0));
      table.AtMost("  relative error of the value", valueError, "", 1e-5);
      table.AtMost("  relative error of the derivative", derivativeError, "", 1e-4);
    }
  }
}

// How many times as fast as stock a program is to be.
struct SpeedUps {
  double cuda = 1;
  double host = 1;
};

template <class Run>
void ComparePrograms(Table& table, const std::string& name, const Heads& heads, const Run& run,
                     const pipelines::Settings& settings, const SpeedUps& targets) {
  Stopwatch stopwatch;
  const pipelines::Result stock = run(*heads.fixed, *heads.moving, settings);
  const Peer peer{"ITK", 1000 * stopwatch.Lap(), true};
  for (const Backend backend : Backends()) {
    const FactoryOn factory(backend);
    pipelines::Result ours;
    const auto once = [&] {
      itk::CudaExecutionLog::Clear();
      stopwatch.Lap();
      ours = run(*heads.fixed, *heads.moving, settings);
      return 1000 * stopwatch.Lap();
    };
    double milliseconds = once();
    if (backend == Backend::Cuda) {
      table.Note(name + ", first run", milliseconds, "ms");
      milliseconds = once();
    }
    table.Faster(
        Concat(name, ", ", backend), milliseconds, "ms", peer, backend == Backend::Cuda ? targets.cuda : targets.host,
        CallFloor(backend,
                  2 * sizeof(float) * static_cast<double>(heads.fixed->GetBufferedRegion().GetNumberOfPixels()), 0));
    table.AtMost(Concat("  distance from stock, ", ours.iterations, " and ", stock.iterations, " iterations"),
                 pipelines::MeanDistance(*heads.fixed, *ours.transform, *stock.transform) / heads.spacing, "vox", 0.05);
    for (const auto& entry : itk::CudaExecutionLog::GetEntries()) {
      table.Note(Concat("  ", entry.calls, " x ", entry.step.empty() ? entry.className : entry.step),
                 1000 * entry.seconds, "ms");
      milliseconds -= 1000 * entry.seconds;
    }
    table.Note("  left in ITK", milliseconds, "ms");
  }
}

void BenchmarkPipelines(Table& table) {
  using pipelines::Optimizer;
  const Heads large(256, Contrast::T2);
  const std::vector<pipelines::Level> levels{{4, 2, 60}, {2, 1, 30}, {1, 0, 15}};
  ComparePrograms(table, "Affine program 256^3, dense", large, pipelines::RegisterAffine, {levels}, {50, 3});
  ComparePrograms(table, "Affine program 256^3, 10% sampled", large, pipelines::RegisterAffine,
                  {levels, Optimizer::RegularStep, 0.1}, {});
  ComparePrograms(table, "B-spline program 128^3", Heads(128, Contrast::T2), pipelines::RegisterBSpline,
                  {{{4, 2, 10}, {2, 1, 5}}, Optimizer::GradientDescent}, {});
}

void BenchmarkSyN(Table& table) {
  ComparePrograms(table, "SyN program 128^3", Heads(128, Contrast::T1), pipelines::RegisterSyN,
                  {{{4, 2, 10}, {2, 1, 5}, {1, 0, 3}}}, {100, 1});
}

const BenchmarkGroup mattes("mattes", BenchmarkMattes);
const BenchmarkGroup programs("pipelines", BenchmarkPipelines);
const BenchmarkGroup syn("syn", BenchmarkSyN);

}  // namespace
}  // namespace cudafilters::metrics_benchmark
