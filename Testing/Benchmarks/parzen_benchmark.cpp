#include <functional>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/scenes.h"
#include "core/base/stopwatch.h"
#include "core/histogram/parzen.h"

namespace cudafilters::parzen_benchmark {
namespace {

// The time to interpolate and bin 256³ samples that are already on the back end.
double ParzenMilliseconds(const Executor& executor, const std::function<double()>& draw) {
  constexpr int kBins = 32;
  const Geometry grid = CentredGrid({256, 256, 256}, {{1, 1, 1}});
  std::array<Volume, 2> images{Volume(executor, grid), Volume(executor, grid)};
  for (Volume& image : images) {
    image.voxels.CopyFrom(Generate(grid, [&](auto...) { return draw(); }).voxels.data());
  }
  const Samples samples(executor, images[0], SampleLattice::Dense(grid.size), {});
  const Buffer<Placement> identity(executor, std::vector{Placement(Affine{})});
  const ParzenGrid bins{{{}, kBins}, {{}, kBins}};
  Buffer<std::uint64_t> counts(executor, bins.Cells());
  counts.Zero();

  constexpr int kRounds = 7;
  const int launches = executor.backend() == Backend::Cuda ? 50 : 1;
  const auto bin = [&](const auto& on) {
    AddParzenHistograms(on, {samples.span(), VolumeView(images[1]), identity.data(), 1}, bins, counts.data());
  };
  const double milliseconds = Milliseconds(
      kRounds, [&] { executor.Dispatch(bin); }, launches, [&] { executor.Wait(); });
  std::uint64_t total = 0;
  for (const std::uint64_t count : counts.ToVector()) {
    total += count;
  }
  if (total != static_cast<std::uint64_t>(kParzenUnit) * grid.Voxels() * (kRounds + 1) * launches) {
    throw Error("The Parzen histogram lost or gained weight.");
  }
  return milliseconds;
}

void BenchmarkParzen(Table& table) {
  const Executor executor({});
  Random random(1);
  const double uniform = ParzenMilliseconds(executor, [&] { return random.Uniform(0, 1); });
  table.Note("Parzen histogram, 256^3, uniform", uniform, "ms");
  const auto compare = [&](const std::string& name, const std::function<double()>& draw) {
    table.AtMost("  " + name + ", over uniform", ParzenMilliseconds(executor, draw) / uniform, "x", 1.25);
  };
  compare("constant", [] { return 0; });
  compare("90% black", [&] { return random.Uniform(0, 1) < 0.9 ? 0 : random.Uniform(0, 1); });
  compare("dark noise in two bins", [&] { return random.Uniform(0, 0.07); });
}

const BenchmarkGroup parzen("parzen", BenchmarkParzen);

}  // namespace
}  // namespace cudafilters::parzen_benchmark
