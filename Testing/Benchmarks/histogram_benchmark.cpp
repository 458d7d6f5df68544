#include <filesystem>
#include <numeric>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/cub_histogram.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/Support/shell.h"
#include "core/base/launch.h"
#include "core/base/stopwatch.h"
#include "core/histogram/counting.h"
#include "itkCudaImageToHistogramFilter.h"

namespace cudafilters::histogram_benchmark {
namespace {

constexpr int kVoxels = 512 * 512 * 512;

// From 0 to 1, by a hash that the CuPy script can repeat.
float Uniform(std::int64_t voxel, int seed = 0) {
  auto bits = static_cast<std::uint32_t>(voxel + std::int64_t{seed} * kVoxels);
  for (const std::uint32_t multiplier : {0x9E3779B1U, 0x85EBCA6BU, 0xC2B2AE35U}) {
    bits *= multiplier;
    bits ^= bits >> 15;
  }
  return static_cast<float>(bits >> 8) / 0x1p24F;
}

template <class T, class Value>
Buffer<T> VolumeOf(const Executor& executor, const Value& value) {
  Buffer<T> staged(executor.host(), kVoxels);
  ForEach(executor.host(), kVoxels, [&](std::int64_t i) { staged.data()[i] = static_cast<T>(value(i)); });
  Buffer<T> volume(executor, kVoxels);
  volume.CopyFrom(staged.data());
  return volume;
}

// `share` of the voxels, at random, keep their uniform value times `scale`. The others are black.
template <class T>
Buffer<T> Volume(const Executor& executor, int seed, float share = 1, float scale = 1) {
  return VolumeOf<T>(executor, [=](std::int64_t i) { return Uniform(i, 2) < share ? scale * Uniform(i, seed) : 0; });
}

struct Timed {
  double milliseconds;
  std::vector<std::uint64_t> slots;
};

// Clears the counts and counts one or two volumes, from 0 to `high`. The thresholds are made beforehand.
template <class T>
Timed TimeKernel(const Executor& executor, const std::vector<const T*>& volumes, int bins, double high) {
  const BinTable table(executor, EvenEdges(bins, {0, high}), PixelTypeOf<T>());
  const SlotLayout layout = volumes.size() == 1 ? SlotLayout(table.axis()) : SlotLayout(table.axis(), table.axis());
  VoxelTile tile{{kVoxels, 1, 1}, static_cast<int>(volumes.size())};
  for (int image = 0; image < tile.images; ++image) {
    tile.values[image] = {volumes[image], PixelTypeOf<T>(), DenseStrides(tile.size)};
  }
  Buffer<std::uint64_t> counts(executor, layout.Slots());
  const auto count = [&] {
    counts.Zero();
    executor.Dispatch([&](const auto& on) { AddCounts(on, tile, layout, counts.data()); });
  };
  Timed timed{Milliseconds(11, count, 10, [&] { executor.Wait(); }), counts.ToVector()};
  if (std::accumulate(timed.slots.begin(), timed.slots.end(), std::uint64_t{0}) != kVoxels) {
    throw Error("The histogram lost or gained voxels.");
  }
  return timed;
}

template <class T>
void BesideCub(Table& table, const Executor& executor, const Buffer<T>& volume, int bins, double ratio) {
  constexpr bool kBytes = sizeof(T) == 1;
  const Timed ours = TimeKernel<T>(executor, {volume.data()}, bins, kBytes ? 256 : 1);
  Buffer<std::uint32_t> counts(executor, bins);
  double cub = 0;
  executor.Dispatch([&](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      cub =
          Milliseconds(11, CubHistogram(on, volume.data(), kVoxels, bins, counts.data()), 10, [&] { executor.Wait(); });
    }
  });
  const std::vector<std::uint32_t> theirs = counts.ToVector();
  if (!std::equal(theirs.begin(), theirs.end(), ours.slots.begin() + 1)) {
    throw Error("The histogram differs from CUB's.");
  }
  table.Faster(Concat("Histogram, 512^3 ", kBytes ? "uint8, " : "float, ", bins, " bins"), ours.milliseconds, "ms",
               {"CUB", cub, true}, ratio, DeviceFloor(static_cast<double>(volume.bytes())));
}

void BesideCupy(Table& table, const Executor& executor, const std::vector<const float*>& volumes) {
  constexpr int kBins = 64;
  const Timed ours = TimeKernel(executor, volumes, kBins, 1);
  std::uint64_t checksum = 0;
  for (int cell = 0; cell < kBins * kBins; ++cell) {
    checksum += cell * ours.slots[(cell / kBins + 1) * (kBins + 2) + cell % kBins + 1];
  }
  Peer cupy{"CuPy", 16.5, false};
  if (const Outcome outcome = RunCupy("histogram", "joint"); outcome.status == 0) {
    std::uint64_t theirs = 0;
    std::istringstream(outcome.out) >> cupy.value >> theirs;
    cupy.measured = true;
    if (theirs != checksum) {
      throw Error("The joint histogram differs from CuPy's.");
    }
  }
  table.Faster("Joint histogram, 512^3 float, 64 x 64 bins", ours.milliseconds, "ms", cupy, 40,
               DeviceFloor(8 * kVoxelsOf512Cubed));
}

// The edges of this range are not exact in float, so the kernels have to consult their thresholds.
void CompareData(Table& table, const Executor& executor) {
  constexpr double kHigh = 1.001;
  const auto volumes = [&](float share) {
    return std::array{Volume<float>(executor, 0, share), Volume<float>(executor, 1, share)};
  };
  const auto uniform = volumes(1);
  const auto constant = volumes(0);
  const auto dark = volumes(0.1F);
  const auto compare = [&](const std::string& name, const auto& time, const auto& even, const auto& flat,
                           const auto& black) {
    const double base = time(even);
    table.Note(name + ", uniform", base, "ms");
    table.AtMost("  constant, over uniform", time(flat) / base, "x", 1.25);
    table.AtMost("  90% black, over uniform", time(black) / base, "x", 1.25);
  };
  for (const int bins : {256, 4096, 65536, 1'000'000, 1 << 24}) {
    const auto time = [&](const auto& pair) {
      return TimeKernel<float>(executor, {pair[0].data()}, bins, kHigh).milliseconds;
    };
    compare(Concat("Float, inexact edges, ", bins, " bins"), time, uniform, constant, dark);
  }
  const auto timeJoint = [&](const auto& pair) {
    return TimeKernel<float>(executor, {pair[0].data(), pair[1].data()}, 64, kHigh).milliseconds;
  };
  compare("Joint, inexact edges, 64 x 64 bins", timeJoint, uniform, constant, dark);
  const auto compareIntegers = [&](const std::string& name, auto zero, float high) {
    using T = decltype(zero);
    const auto time = [&](float share) {
      return TimeKernel<T>(executor, {Volume<T>(executor, 0, share, high).data()}, 256, high).milliseconds;
    };
    compare(name + ", 256 bins", time, 1.0F, 0.0F, 0.1F);
  };
  for (const int bins : {256, 4096, 65536}) {
    const auto onEdges =
        VolumeOf<float>(executor, [&](std::int64_t i) { return std::floor(Uniform(i) * bins) * kHigh / bins; });
    table.Note(Concat("Float, every value on an edge, ", bins, " bins"),
               TimeKernel<float>(executor, {onEdges.data()}, bins, kHigh).milliseconds, "ms");
  }
  compareIntegers("uint8", std::uint8_t{}, 256);
  compareIntegers("int16", std::int16_t{}, 4000);
  compareIntegers("int32", std::int32_t{}, 4000);
}

void BenchmarkKernels(Table& table) {
  const Executor executor({});
  const Buffer<float> first = Volume<float>(executor, 0);
  BesideCub(table, executor, first, 256, 1);
  BesideCub(table, executor, first, 4096, 5);
  BesideCub(table, executor, first, 65536, 3);
  BesideCub(table, executor, Volume<std::uint8_t>(executor, 0, 1, 256), 256, 1);
  BesideCupy(table, executor, {first.data(), Volume<float>(executor, 1).data()});
  CompareData(table, executor);
}

void BenchmarkItkCall(Table& table, const std::vector<Backend>& backends) {
  using Image = itk::Image<float, 3>;
  const auto image = Image::New();
  image->SetRegions(itk::Size<3>::Filled(256));
  image->Allocate();
  for (int i = 0; i < 256 * 256 * 256; ++i) {
    image->GetBufferPointer()[i] = 1000 * Uniform(i);
  }
  const auto time = [&](itk::Statistics::ImageToHistogramFilter<Image>& filter) {
    filter.SetInput(image);
    return Milliseconds(11, [&] {
      image->Modified();
      filter.Update();
    });
  };
  const auto stock = itk::Statistics::ImageToHistogramFilter<Image>::New();
  const Peer peer{"ITK", time(*stock), true};
  for (const Backend backend : backends) {
    const auto ours = itk::CudaImageToHistogramFilter<Image>::New();
    ours->SetBackend(backend);
    const double milliseconds = time(*ours);
    for (int bin = 0; bin < 256; ++bin) {
      if (ours->GetOutput()->GetFrequency(bin) != stock->GetOutput()->GetFrequency(bin)) {
        throw Error("The histogram differs from stock ITK's.");
      }
    }
    table.Faster(Concat("Histogram, 256^3 float, Update() on ", backend), milliseconds, "ms", peer,
                 backend == Backend::Cuda ? 15 : 4, CallFloor(backend, kBytesOf256Cubed, 0));
  }
}

void BenchmarkHistogram(Table& table) {
  if (ResolveBackend(Backend::Auto) == Backend::Host) {
    return BenchmarkItkCall(table, {Backend::Host});
  }
  BenchmarkKernels(table);
  BenchmarkItkCall(table, {Backend::Cuda, Backend::Host});
}

const BenchmarkGroup histogram("histogram", BenchmarkHistogram);

}  // namespace
}  // namespace cudafilters::histogram_benchmark
