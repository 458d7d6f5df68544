#include <filesystem>
#include <functional>
#include <sstream>

#include "Testing/Benchmarks/benchmarks.h"
#include "Testing/Benchmarks/floors.h"
#include "Testing/Benchmarks/peers.h"
#include "Testing/Benchmarks/timing.h"
#include "Testing/ITK/itk_images.h"
#include "Testing/Support/shell.h"
#include "core/base/stopwatch.h"
#include "core/memory/buffer.h"
#include "itkCudaResampleImageFilter.h"

namespace cudafilters::resampling_benchmark {
namespace {

constexpr double kAngle = 10 * kPi / 180;

// The same values as in peers/cupy_resampling.py.
std::vector<float> Noise(std::int64_t count) {
  std::vector<float> values(count);
  for (std::int64_t at = 0; at < count; ++at) {
    const std::uint32_t bits = static_cast<std::uint32_t>(at) * 2654435761U;
    values[at] = static_cast<float>((bits ^ (bits >> 15U)) * 2246822519U >> 8U) / (1 << 24);
  }
  return values;
}

// CuPy's time, and its values from the middle of the middle row on.
struct CuPyRun {
  CuPyRun(const std::string& row, double stated) : peer{"CuPy", stated, false} {
    if (const Outcome outcome = RunCupy("resampling", row); outcome.status == 0) {
      std::istringstream text(outcome.out);
      peer.measured = static_cast<bool>(text >> peer.value);
      probes.assign(std::istream_iterator<double>(text), {});
    }
  }

  void Check(const Buffer<float>& output, const Index3& size, double tolerance) const {
    const std::vector<float> ours = output.ToVector();
    const Index3 strides = DenseStrides(size, static_cast<int>(ours.size() / Product(size)));
    const auto middle = ours.begin() + Offset({size[0] / 2, size[1] / 2, size[2] / 2}, strides);
    if (LargestDifference(probes, {middle, middle + probes.size()}) > tolerance) {
      throw Error("Resampling disagrees with CuPy.");
    }
  }

  Peer peer;
  std::vector<double> probes;
};

template <class Data>
BasicImageView<Data> DeviceView(Data* data, const Geometry& grid, int components = 1) {
  return {{data, PixelType::Float32, DenseStrides(grid.size, components), components}, grid, Location::Device};
}

// The kernel rows time whole calls of core, on pixels that are on the device and on a stream that exists.
Context OnStreamOf(const Executor& executor) {
  Context context;
  executor.Dispatch([&](const auto& on) {
    if constexpr (std::is_same_v<decltype(on), const Cuda&>) {
      context.stream = on.stream;
    }
  });
  return context;
}

void BenchmarkAffine(Table& table, const Executor& executor) {
  const Geometry grid = CentredGrid({512, 512, 512}, {{1, 1, 1}});
  const Buffer<float> input(executor, Noise(grid.Voxels()));
  Buffer<float> output(executor, grid.Voxels());
  executor.Wait();
  const auto time = [&](Interpolation interpolation) {
    return Milliseconds(21, [&] {
      Resample(DeviceView<const void>(input.data(), grid), DeviceView<void>(output.data(), grid),
               {Affine{Rotation({{1, 2, 3}}, kAngle), {}}, interpolation}, OnStreamOf(executor));
    });
  };
  const auto compare = [&](const std::string& row, Interpolation interpolation, double stated, double ratio) {
    const CuPyRun cupy(row, stated);
    const double ours = time(interpolation);
    cupy.Check(output, grid.size, 1e-3);
    table.Faster("Affine resampling, 512^3, " + row, ours, "ms", cupy.peer, ratio, DeviceFloor(8 * kVoxelsOf512Cubed));
  };
  compare("linear", Interpolation::Linear, 1.52, 3);
  compare("cubic", Interpolation::BSpline, 19.5, 5);
  for (const Interpolation other :
       {Interpolation::Nearest, Interpolation::Label, Interpolation::Texture, Interpolation::Sinc}) {
    table.Note("Affine resampling, 512^3, " + NameOf(other), time(other), "ms");
  }
}

void BenchmarkPoints(Table& table, const Executor& executor) {
  constexpr double kZoom = 0.85;
  Geometry grid;
  grid.dimension = 2;
  grid.size = {8192, 8192, 1};
  const Affine map = AboutCentre(kZoom * Rotation({{0, 0, 1}}, kAngle), grid.Centre());
  std::vector<float> indices(2 * grid.Voxels());
  for (std::int64_t at = 0; at < grid.Voxels(); ++at) {
    const Vec3 index = map(ToVec3(IndexAt(at, grid.size)));
    indices[2 * at] = static_cast<float>(index[0]);
    indices[2 * at + 1] = static_cast<float>(index[1]);
  }
  const Buffer<float> points(executor, indices);
  for (const int components : {1, 2}) {
    const std::string kind = components == 1 ? "real" : "complex";
    const Buffer<float> input(executor, Noise(components * grid.Voxels()));
    Buffer<float> values(executor, input.size());
    executor.Wait();
    const CuPyRun cupy(kind, 0);
    for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::Texture}) {
      const double ours = Milliseconds(21, [&] {
        InterpolateAt(DeviceView<const void>(input.data(), grid, components),
                      DeviceView<const void>(points.data(), grid, 2), PointSpace::Index,
                      DeviceView<void>(values.data(), grid, components), {{}, interpolation}, OnStreamOf(executor));
      });
      cupy.Check(values, grid.size, interpolation == Interpolation::Texture ? 2.0 / 256 : 1e-3);
      const std::string name = Concat("Bilinear at 8192^2 points, ", kind, ", ", interpolation);
      // The points cover only a part of the image.
      const Floor floor =
          DeviceFloor(static_cast<double>(points.bytes()) + (1 + kZoom * kZoom) * static_cast<double>(values.bytes()));
      cupy.peer.measured ? table.Faster(name, ours, "ms", cupy.peer, 2, floor) : table.Note(name, ours, "ms");
    }
  }
}

void BenchmarkUpdate(Table& table, bool cubic, bool onGpu) {
  using Image = itk::Image<float, 3>;
  const Geometry grid = CentredGrid({256, 256, 256}, {{1, 1, 1}});
  const auto input = ToItk<float, 3>({grid, Noise(grid.Voxels())});
  const auto time = [&](itk::ResampleImageFilter<Image, Image>& filter, int rounds) {
    filter.SetInput(input);
    filter.SetOutputParametersFromImage(input);
    filter.SetTransform(itk::CudaFiltersBridge::ToTransform<3>({Rotation({{1, 2, 3}}, kAngle), {}}, {}));
    if (cubic) {
      filter.SetInterpolator(itk::BSplineInterpolateImageFunction<Image>::New());
    }
    return Milliseconds(rounds, [&] {
      input->Modified();
      filter.Update();
    });
  };
  const auto stock = itk::ResampleImageFilter<Image, Image>::New();
  const Peer peer{"stock ITK", time(*stock, cubic ? 1 : 11), true};
  const auto compare = [&](Backend backend, double ratio) {
    const auto filter = itk::CudaResampleImageFilter<Image, Image>::New();
    filter->SetBackend(backend);
    const double ours = time(*filter, 11);
    if (LargestDifference(ValuesOf(*filter->GetOutput()), ValuesOf(*stock->GetOutput())) > 1e-5) {
      throw Error("Resampling disagrees with stock ITK.");
    }
    table.Faster(Concat("Resampling Update(), 256^3, ", cubic ? "cubic, " : "linear, ", backend), ours, "ms", peer,
                 ratio, CallFloor(backend, kBytesOf256Cubed, kBytesOf256Cubed));
    if (!cubic && backend == Backend::Cuda) {
      table.AtMost("  time", ours, "ms", 3);
    }
  };
  if (onGpu) {
    compare(Backend::Cuda, cubic ? 200 : 4);
  }
  compare(Backend::Host, cubic ? 8 : 1);
}

void BenchmarkResampling(Table& table) {
  const Executor executor({});
  const bool onGpu = executor.backend() == Backend::Cuda;
  if (onGpu) {
    BenchmarkAffine(table, executor);
    BenchmarkPoints(table, executor);
  }
  BenchmarkUpdate(table, false, onGpu);
  BenchmarkUpdate(table, true, onGpu);
}

const BenchmarkGroup resamplingRows("resampling", BenchmarkResampling);

}  // namespace
}  // namespace cudafilters::resampling_benchmark
