// Whether `auto` takes the back end that finishes first, in a running program and on a process's first call.

#include <cstdlib>
#include <iostream>
#include <memory>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/point_scenes.h"
#include "Testing/Support/shell.h"
#include "core/base/launch.h"
#include "core/convolution/gaussian.h"
#include "core/histogram/histogram.h"
#include "core/image/backend_choice.h"
#include "core/registration/registration.h"
#include "core/resampling/resample.h"

namespace cudafilters::backends_benchmark {
namespace {

using Job = std::function<void(const Context&)>;

struct Scene {
  explicit Scene(std::int64_t side) {
    const double spacing = 208.0 / static_cast<double>(side);
    const Geometry coarse = CentredGrid({48, 48, 48}, {{4.4, 4.4, 4.4}});
    const Geometry grid = CentredGrid({side, side, side}, {{spacing, spacing, spacing}});
    const Context onHost{Backend::Host, nullptr, 0, {}, {}};
    for (TestImage* image : {&fixed, &moving, &output}) {
      *image = {grid, std::vector<float>(grid.Voxels())};
      Resample(Head(coarse, Contrast::T1, image == &moving ? turn : Affine{}).view(),
               MutableViewOf(image->voxels.data(), grid), {}, onHost);
    }
  }

  MutableImageView out() { return MutableViewOf(output.voxels.data(), output.geometry); }

  Affine turn{Rotation({{1, 2, 3}}, 0.2), {{3, -2, 4}}};
  TestImage fixed;
  TestImage moving;
  TestImage output;
};

Job ImageJob(const std::string& kind, std::int64_t side) {
  const auto scene = std::make_shared<Scene>(side);
  Random random(1);
  const auto kernel = Generate(CentredGrid({7, 7, 7}, {{1, 1, 1}}), [&](auto...) { return random.Uniform(0, 1); });
  return [=](const Context& context) {
    const ImageView input = scene->fixed.view();
    if (kind == "convolve") {
      Convolve(input, kernel.view(), scene->out(), {}, context);
    } else if (kind == "smooth") {
      SmoothGaussian(input, scene->out(), 2 * input.geometry.spacing[0], context);
    } else if (kind == "recursive") {
      RecursiveGaussian(input, scene->out(), {}, context);
    } else if (kind == "histogram") {
      ComputeHistogram(input, {}, {}, context);
    } else if (kind == "rigid" || kind == "deformable") {
      RegistrationSettings settings;
      settings.transform = ParseName<TransformModel>(kind, "The job");
      Register({input, scene->moving.view()}, settings, scene->out(), context);
    } else {
      Resample(input, scene->out(), {scene->turn, ParseName<Interpolation>(kind, "The job")}, context);
    }
  };
}

// `name` is a kind and a size.
Job JobNamed(const std::string& name) {
  std::string kind;
  int size = 0;
  std::istringstream(name) >> kind >> size;
  if (kind != "align") {
    return ImageJob(kind, size);
  }
  Random random(1);
  const Points fixed = Pebble(random, size);
  const Affine pose = random.Pose(40, 20);
  const Points moving = Mapped(Pebble(random, size), pose);
  return [=](const Context& context) { Align(ViewOf(fixed), ViewOf(moving), {}, context); };
}

struct Timed {
  double milliseconds;
  Backend used;
};

Timed Warm(const Job& job, Backend backend) {
  const BackendWatch watch;
  const auto run = [&] { job({backend, nullptr, 0, {}, {}}); };
  const double once = Milliseconds(1, run);
  return {once > 100 ? once : Milliseconds(once > 5 ? 5 : 41, run), watch.used().value()};
}

Timed Cold(const std::string& name, Backend backend) {
  const Outcome outcome = Execute({CommandPath() + "_benchmarks", kFirstCallFlag, name, NameOf(backend)});
  double milliseconds = 0;
  std::string used;
  if (!(std::istringstream(outcome.out) >> milliseconds >> used)) {
    throw Error(outcome.err);
  }
  return {milliseconds, ParseName<Backend>(used, "The back end")};
}

void Compare(Table& table, const std::string& name, const std::function<Timed(Backend)>& time) {
  const Timed chosen = time(Backend::Auto);
  const Backend other = chosen.used == Backend::Cuda ? Backend::Host : Backend::Cuda;
  table.Faster(Concat(name, ": auto takes ", chosen.used), chosen.milliseconds, "ms",
               {NameOf(other), time(other).milliseconds, true}, 1);
}

void BenchmarkBackends(Table& table) {
  const Backend demanded = RequestedBackend(Backend::Auto);
  if (ResolveBackend(demanded) != Backend::Cuda) {
    return;
  }
  setenv("CUDAFILTERS_BACKEND", "auto", 1);
  for (const std::string kind :
       {"convolve", "smooth", "recursive", "linear", "bspline", "histogram", "rigid", "deformable", "align"}) {
    const std::vector<int> sizes =
        kind == "align" ? std::vector{500, 20000} : std::vector{64, kind == "deformable" ? 128 : 256};
    for (const int size : sizes) {
      const std::string name = Concat(kind, ' ', size, kind == "align" ? " points" : "^3");
      const Job job = JobNamed(name);
      Compare(table, name + ", warm", [&](Backend backend) { return Warm(job, backend); });
      Compare(table, "  first call", [&](Backend backend) { return Cold(name, backend); });
    }
  }
  setenv("CUDAFILTERS_BACKEND", NameOf(demanded).c_str(), 1);
}

const BenchmarkGroup backends("backends", BenchmarkBackends);

}  // namespace
}  // namespace cudafilters::backends_benchmark

void cudafilters::PrintFirstCall(const std::string& name, const std::string& backend) {
  const auto job = backends_benchmark::JobNamed(name);
  const BackendWatch watch;
  Stopwatch stopwatch;
  job({ParseName<Backend>(backend, "The back end"), nullptr, 0, {}, {}});
  std::cout << 1000 * stopwatch.Lap() << ' ' << watch.used().value() << '\n';
}
