#include <numeric>

#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/convolution/gaussian.h"
#include "core/memory/buffer.h"

namespace cudafilters::convolution_test {
namespace {

using Method = ConvolutionMethod;
using Edge = ConvolutionBoundary;
constexpr std::array kMethods{Method::Direct, Method::Separable, Method::Fft};
constexpr std::array kEdges{Edge::Replicate, Edge::Zero, Edge::Periodic, Edge::Mirror};

template <class T>
struct Array {
  explicit Array(const Index3& size, T value = 0) : values(Product(size), value) { grid.size = size; }
  Array(const Index3& size, std::vector<T> entries) : values(std::move(entries)) { grid.size = size; }
  ImageView view() const { return ViewOf(values.data(), grid); }
  MutableImageView target() { return MutableViewOf(values.data(), grid); }
  T& operator[](const Index3& index) { return values[Offset(index, DenseStrides(grid.size))]; }

  Geometry grid;
  std::vector<T> values;
};

template <class T>
Array<T> Noise(const Index3& size, Random& random) {
  Array<T> image(size);
  std::generate(image.values.begin(), image.values.end(), [&] { return static_cast<T>(random.Uniform(-50, 100)); });
  return image;
}

template <class T>
Array<T> SeparableNoise(const Index3& size, Random& random) {
  const Array<double> rows = Noise<double>({size[0] + size[1] + size[2], 1, 1}, random);
  Array<T> kernel(size);
  for (std::int64_t i = 0; i < Product(size); ++i) {
    const auto [x, y, z] = IndexAt(i, size);
    kernel.values[i] = rows.values[x] * rows.values[size[0] + y] * rows.values[size[0] + size[1] + z] / 1e4;
  }
  return kernel;
}

// Steps toward the image, one reflection or period at a time.
std::int64_t PlainFold(std::int64_t i, std::int64_t length, Edge edge) {
  while (edge != Edge::Zero && (i < 0 || i >= length)) {
    if (edge == Edge::Replicate) {
      i += i < 0 ? 1 : -1;
    } else if (edge == Edge::Periodic) {
      i += i < 0 ? length : -length;
    } else {
      i = i < 0 ? -1 - i : 2 * length - 1 - i;
    }
  }
  return i < length ? i : -1;
}

// The definition, on the voxels of `region`.
template <class T>
std::vector<double> PlainConvolution(Array<T> image, Array<T> kernel, const Geometry& region, Edge edge,
                                     double outside) {
  const Index3& taps = kernel.grid.size;
  std::vector<double> sums(region.Voxels());
  for (std::int64_t i = 0; i < region.Voxels(); ++i) {
    const Index3 at = IndexAt(i, region.size);
    const auto find = [&](int axis, std::int64_t tap) {
      return PlainFold(region.start[axis] + at[axis] + taps[axis] / 2 - tap, image.grid.size[axis], edge);
    };
    for (std::int64_t z = 0; z < taps[2]; ++z) {
      for (std::int64_t y = 0; y < taps[1]; ++y) {
        Index3 from{0, find(1, y), find(2, z)};
        for (std::int64_t x = 0; x < taps[0]; ++x) {
          from[0] = find(0, x);
          sums[i] += kernel[{x, y, z}] * (std::min({from[0], from[1], from[2]}) < 0 ? outside : image[from]);
        }
      }
    }
  }
  return sums;
}

template <class A, class B>
double RelativeError(const std::vector<A>& ours, const std::vector<B>& truth) {
  double error = 0;
  double scale = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double difference = std::abs(static_cast<double>(ours.at(i)) - truth[i]);
    error = std::isnan(difference) ? HUGE_VAL : std::max(error, difference);
    scale = std::max<double>(scale, std::abs(truth[i]));
  }
  return error / scale;
}

class Convolution : public BackendTest {
 protected:
  void TearDown() override { SetDeviceMemoryLimit(0); }

  template <class T>
  void ExpectDefinition(const Index3& size, const Index3& taps, const Geometry& region, double tolerance) {
    const Array<T> image = Noise<T>(size, random);
    for (const bool separable : {false, true}) {
      const Array<T> kernel = separable ? SeparableNoise<T>(taps, random) : Noise<T>(taps, random);
      for (const Edge edge : kEdges) {
        const std::vector<double> truth = PlainConvolution(image, kernel, region, edge, 7);
        for (const Method method : kMethods) {
          if (separable == (method == Method::Separable)) {
            std::vector<T> ours(region.Voxels(), kNaN);
            Convolve(image.view(), kernel.view(), MutableViewOf(ours.data(), region), {method, edge, 7}, context);
            EXPECT_LE(RelativeError(ours, truth), tolerance)
                << method << ' ' << edge << testing::PrintToString(size) << testing::PrintToString(taps);
          }
        }
      }
    }
  }

  Random random{5};
};
ON_BOTH_BACKENDS(Convolution);

TEST_P(Convolution, EveryMethodAndBoundaryFollowsTheDefinition) {
  const std::vector<std::pair<Index3, Index3>> cases{
      {{1, 1, 1}, {1, 1, 1}},     {{1, 1, 1}, {3, 3, 3}},    {{5, 1, 2}, {12, 4, 7}},   {{131, 19, 15}, {3, 3, 3}},
      {{132, 11, 23}, {5, 5, 5}}, {{129, 9, 31}, {7, 7, 7}}, {{13, 7, 70}, {2, 4, 19}}, {{263, 67, 1}, {6, 3, 1}},
      {{23, 11, 1}, {53, 51, 1}}, {{1, 71, 3}, {1, 331, 1}}, {{71, 2, 2}, {181, 1, 2}}, {{3, 263, 5}, {1, 2, 3}}};
  for (const auto& [size, taps] : cases) {
    Geometry whole;
    whole.size = size;
    ExpectDefinition<float>(size, taps, whole, 1e-5);
    ExpectDefinition<double>(size, taps, whole, 1e-10);
  }
}

TEST_P(Convolution, AnyPartOfTheOutputCanBeAskedFor) {
  for (int trial = 0; trial < 12; ++trial) {
    const Index3 size{19, 14, 11};
    Geometry part;
    for (int axis = 0; axis < 3; ++axis) {
      part.size[axis] = static_cast<std::int64_t>(random.Uniform(1, 7));
      part.start[axis] = (size[axis] - part.size[axis]) * static_cast<int>(random.Uniform(0, 3)) / 2;
    }
    ExpectDefinition<float>(size, trial % 2 == 0 ? Index3{4, 5, 6} : Index3{3, 3, 3}, part, 1e-5);
  }
}

TEST_P(Convolution, AnEvenKernelIsFlippedAboutHalfItsSize) {
  const Array<std::uint8_t> impulse({7, 1, 1}, {0, 0, 0, 1, 0, 0, 0});
  const Array<std::int32_t> kernel({4, 1, 1}, {1, 2, 3, 4});
  for (const Method method : kMethods) {
    Array<std::int16_t> out({7, 1, 1});
    Convolve(impulse.view(), kernel.view(), out.target(), {method, Edge::Zero, 0, false, true}, context);
    EXPECT_THAT(out.values, testing::ElementsAre(0, 1, 2, 3, 4, 0, 0)) << method;
  }
}

TEST_P(Convolution, IntegersAreRoundedOrTruncatedAndAlwaysClamped) {
  const Array<std::int16_t> image({4, 1, 1}, {-10, 1, 3, 400});
  const Array<double> kernel({1, 1, 1}, 1.6);
  Array<std::uint8_t> out({4, 1, 1});
  ConvolutionSettings settings;
  Convolve(image.view(), kernel.view(), out.target(), settings, context);
  EXPECT_THAT(out.values, testing::ElementsAre(0, 2, 5, 255));
  settings.truncate = true;
  Convolve(image.view(), kernel.view(), out.target(), settings, context);
  EXPECT_THAT(out.values, testing::ElementsAre(0, 1, 4, 255));
}

TEST_P(Convolution, AutoChoosesByTheKernelAndKeepsNaNToItsFootprint) {
  Array<float> image = Noise<float>({128, 96, 40}, random);
  Array<float> out(image.grid.size);
  const auto chosen = [&](const Array<float>& kernel) {
    return Convolve(image.view(), kernel.view(), out.target(), {}, context).method;
  };
  const Array<float> large = Noise<float>({23, 23, 21}, random);
  EXPECT_EQ(chosen(Noise<float>({3, 3, 3}, random)), Method::Direct);
  EXPECT_EQ(chosen(SeparableNoise<float>({15, 15, 15}, random)), Method::Separable);
  EXPECT_EQ(chosen(large), Method::Fft);
  image[{60, 40, 20}] = kNaN;
  for (const Array<float>& kernel : {large, Array<float>({3, 3, 3}), Array<float>({9, 11, 13}, 1)}) {
    chosen(kernel);
    EXPECT_EQ(std::count_if(out.values.begin(), out.values.end(), [](float value) { return std::isnan(value); }),
              kernel.grid.Voxels());
  }
}

TEST_P(Convolution, AutoKeepsNaNToItsFootprintInDoubleToo) {
  Array<double> image = Noise<double>({96, 64, 40}, random);
  Array<double> out(image.grid.size);
  const Array<double> kernel = Noise<double>({23, 23, 21}, random);
  EXPECT_EQ(Convolve(image.view(), kernel.view(), out.target(), {}, context).method, Method::Fft);
  image[{50, 30, 20}] = kNaN;
  Convolve(image.view(), kernel.view(), out.target(), {}, context);
  EXPECT_EQ(std::count_if(out.values.begin(), out.values.end(), [](double value) { return std::isnan(value); }),
            kernel.grid.Voxels());
}

TEST_P(Convolution, ComponentsAreFilteredApartInTheBackEndsOwnMemory) {
  const Executor executor(context);
  const Location location = GetParam() == Backend::Cuda ? Location::Device : Location::Host;
  const Buffer<float> pairs(executor, std::vector<float>{1, 10, 2, 20, 4, 40});
  const Buffer<float> kernel(executor, std::vector<float>{1, 3});
  Buffer<float> out(executor, pairs.size());
  executor.Wait();
  const Geometry grid = Array<float>({3, 1, 1}).grid;
  ConvolutionSettings settings;
  settings.normalize = true;
  Convolve({{pairs.data(), PixelType::Float32, DenseStrides(grid.size, 2), 2}, grid, location},
           ViewOf(kernel.data(), Array<float>({2, 1, 1}).grid, location),
           {{out.data(), PixelType::Float32, DenseStrides(grid.size, 2), 2}, grid, location}, settings, context);
  EXPECT_THAT(out.ToVector(), testing::ElementsAre(1.25, 12.5, 2.5, 25, 4, 40));
}

TEST_P(Convolution, CappedMemoryGivesTheUntiledResult) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "Only device memory can be capped";
  }
  const Array<std::int16_t> image = Noise<std::int16_t>({90, 70, 50}, random);
  const Array<double> kernel = SeparableNoise<double>({5, 4, 6}, random);
  int reports = 0;
  context.progress = [&](double /*fraction*/, const std::string& /*stage*/) { ++reports; };
  const auto compare = [&](const auto& filter) {
    Array<double> whole(image.grid.size);
    Array<double> tiled(image.grid.size);
    SetDeviceMemoryLimit(0);
    filter(whole.target());
    SetDeviceMemoryLimit(1 << 20);
    reports = 0;
    filter(tiled.target());
    EXPECT_GT(reports, 4);
    EXPECT_LE(RelativeError(tiled.values, whole.values), 1e-10);
  };
  for (const Method method : kMethods) {
    for (const Edge edge : kEdges) {
      compare([&](const auto& out) { Convolve(image.view(), kernel.view(), out, {method, edge, 3}, context); });
    }
  }
  compare([&](const auto& out) { RecursiveGaussian(image.view(), out, {}, context); });
  SetDeviceMemoryLimit(100);
  Array<double> out(image.grid.size);
  EXPECT_THROW(Convolve(image.view(), kernel.view(), out.target(), {}, context), OutOfDeviceMemory);
}

TEST_P(Convolution, AVolumeOfSeveralHostTilesHasNoSeams) {
  Array<std::uint8_t> image({256, 256, 520});
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    image.values[i] = i % 251;
  }
  const Array<float> nextSlice({1, 1, 3}, {1, 0, 0});
  Array<std::uint8_t> out(image.grid.size);
  Convolve(image.view(), nextSlice.view(), out.target(), {Method::Auto, Edge::Periodic}, context);
  std::rotate(image.values.begin(), image.values.begin() + 256 * 256, image.values.end());
  EXPECT_TRUE(out.values == image.values);
}

TEST_P(Convolution, TheThreadCountChangesNoBit) {
  const Array<float> image = Noise<float>({70, 300, 20}, random);
  const Array<float> kernel = SeparableNoise<float>({5, 5, 5}, random);
  for (const Method method : kMethods) {
    std::array<Array<float>, 2> outs{image, image};
    for (const int run : {0, 1}) {
      context.threads = 1 + 6 * run;
      Convolve(image.view(), kernel.view(), outs[run].target(), {method}, context);
    }
    EXPECT_TRUE(outs[0].values == outs[1].values) << method;
  }
}

TEST(HostConvolution, FewerThreadsLookForCancellationMoreOftenAndGiveTheSameBits) {
  Random random(5);
  const Array<float> image = Noise<float>({35, 48, 40}, random);
  const Array<float> kernel = Noise<float>({33, 33, 33}, random);
  std::array<Array<float>, 2> outs{image, image};
  std::array<int, 2> looks{};
  for (const int run : {0, 1}) {
    Context context{Backend::Host, nullptr, 1 + run, {}, [&] { return ++looks[run] < 0; }};
    Convolve(image.view(), kernel.view(), outs[run].target(), {Method::Direct}, context);
  }
  EXPECT_GT(looks[0], looks[1]);
  EXPECT_TRUE(outs[0].values == outs[1].values);
}

TEST_P(Convolution, BadInputIsRefusedByName) {
  Array<float> image = Noise<float>({6, 5, 4}, random);
  Array<float> out(image.grid.size);
  const auto convolve = [&](const Array<float>& kernel, const ConvolutionSettings& settings) {
    return [&, kernel, settings] {
      ImageView named = kernel.view();
      named.name = "k.nrrd";
      Convolve(image.view(), named, out.target(), settings, context);
    };
  };
  EXPECT_THAT(convolve({{3, 1, 1}, {0.1F, 0.2F, -0.3F}}, {Method::Auto, Edge::Zero, 0, true}),
              RefusesWith("The kernel 'k.nrrd' sums to zero"));
  EXPECT_THAT(convolve({{2, 2, 1}, {1, 0, 0, 1}}, {Method::Separable}), RefusesWith("'k.nrrd' is not separable"));
  EXPECT_THAT(convolve({{2, 1, 1}, {1, kNaN}}, {}), RefusesWith("NaN or infinite"));
  ImageView huge = image.view();
  huge.geometry.size = {513, 512, 512};
  EXPECT_THAT([&] { Convolve(image.view(), huge, out.target(), {}, context); }, RefusesWith("the limit is 134217728"));
  EXPECT_THAT([&] { SmoothGaussian(image.view(), out.target(), -1, context); }, RefusesWith("sigma is -1"));
  EXPECT_THAT([&] { SmoothGaussian(image.view(), image.target(), 1, context); }, RefusesWith("in place"));
  EXPECT_THAT(
      [&] {
        RecursiveGaussian(image.view(), out.target(), {{{1, 0, 1}}}, context);
      },
      RefusesWith("sigma is 0"));
  out.grid.start[2] = 1;
  EXPECT_THAT(convolve(Array<float>({1, 1, 1}), {}), RefusesWith("outside the input along axis 2"));
}

TEST_P(Convolution, SmoothingIsASampledGaussianOfAnyWidthOnAnySize) {
  for (const Index3& size : {Index3{41, 3, 2}, Index3{1, 9, 1}}) {
    Array<double> image = Noise<double>(size, random);
    image.grid.spacing = {{0.5, 1, 3}};
    for (const double sigma : {0.2, 1.0, 16.0}) {
      Array<double> truth = image;
      for (int axis = 0; axis < 3; ++axis) {
        const double voxels = sigma / image.grid.spacing[axis];
        const auto radius = std::lround(4 * voxels);
        Index3 taps{1, 1, 1};
        taps[axis] = 2 * radius + 1;
        Array<double> row(taps);
        for (std::int64_t i = -radius; i <= radius; ++i) {
          row.values[i + radius] = std::exp(-0.5 * i * i / (voxels * voxels));
        }
        const double sum = std::accumulate(row.values.begin(), row.values.end(), 0.0);
        std::for_each(row.values.begin(), row.values.end(), [&](double& weight) { weight /= sum; });
        truth.values = PlainConvolution(truth, row, truth.grid, Edge::Replicate, 0);
      }
      Array<double> ours(size);
      SmoothGaussian(image.view(), ours.target(), sigma, context);
      EXPECT_LE(RelativeError(ours.values, truth.values), 1e-10) << sigma;
    }
  }
}

TEST_P(Convolution, SigmaMayBeZeroOrEnormous) {
  const Array<float> image({3, 1, 1}, {2, 100, 6});
  Array<float> out(image.grid.size);
  SmoothGaussian(image.view(), out.target(), 0, context);
  EXPECT_EQ(out.values, image.values);
  // Nearly all the weight falls on the replicated ends.
  SmoothGaussian(image.view(), out.target(), 1e300, context);
  EXPECT_THAT(out.values, testing::Each(testing::FloatNear(4, 1e-4)));
  RecursiveGaussian(image.view(), out.target(), {{{1e300, 1e-300, 1}}}, context);
  EXPECT_THAT(out.values, testing::Each(testing::FloatNear(4, 1e-3)));
}

}  // namespace
}  // namespace cudafilters::convolution_test
