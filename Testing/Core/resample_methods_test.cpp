#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "core/itk_v4/shifts.h"
#include "core/memory/buffer.h"
#include "core/memory/device_memory.h"
#include "core/resampling/default_interpolation.h"
#include "core/resampling/footprint.h"
#include "core/resampling/resample.h"

namespace cudafilters::resample_methods_test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::IsNan;
using testing::Pointwise;

Geometry Sized(const Index3& size, int dimension = 3) {
  Geometry grid;
  grid.dimension = dimension;
  grid.size = size;
  return grid;
}

template <class T>
ImageView VectorView(const std::vector<T>& values, const Geometry& grid) {
  const auto components = static_cast<int>(values.size() / grid.Voxels());
  return {{values.data(), PixelTypeOf<T>(), DenseStrides(grid.size, components), components}, grid};
}

template <class T>
MutableImageView MutableVectorView(std::vector<T>& values, const Geometry& grid) {
  const auto components = static_cast<int>(values.size() / grid.Voxels());
  return {{values.data(), PixelTypeOf<T>(), DenseStrides(grid.size, components), components}, grid};
}

class ResampleMethods : public BackendTest {
 protected:
  void TearDown() override { SetDeviceMemoryLimit(0); }

  std::vector<float> Noise(std::int64_t count, double low = 0, double high = 1) {
    std::vector<float> values(count);
    std::generate(values.begin(), values.end(), [&] { return static_cast<float>(random.Uniform(low, high)); });
    return values;
  }

  template <class T = float>
  std::vector<T> Resampled(const ImageView& input, const Geometry& grid, const ResampleSettings& settings) const {
    std::vector<T> output(grid.Voxels() * input.pixels.components, T{77});
    Resample(input, MutableVectorView(output, grid), settings, context);
    return output;
  }

  template <class T>
  std::vector<T> Shifted(const std::vector<T>& row, double shift, ResampleSettings settings) const {
    const Geometry grid = Sized({static_cast<std::int64_t>(row.size()), 1, 1});
    settings.transform = Affine{{}, {{shift, 0, 0}}};
    return Resampled<T>(ViewOf(row.data(), grid), grid, settings);
  }

  template <class Point>
  std::vector<float> At(const ImageView& input, const std::vector<Point>& points, const Geometry& shape,
                        PointSpace space, const ResampleSettings& settings) const {
    std::vector<float> values(shape.Voxels() * input.pixels.components, 77);
    InterpolateAt(input, VectorView(points, shape), space, MutableVectorView(values, shape), settings, context);
    return values;
  }

  Random random{5};
};
ON_BOTH_BACKENDS(ResampleMethods);

TEST_P(ResampleMethods, UpsampledOnesHaveAHalfOpenRimUnlessExtrapolated) {
  const std::vector<float> ones(16, 1);
  Geometry fine = Sized({8, 8, 1}, 2);
  fine.spacing = {{0.5, 0.5, 1}};
  ResampleSettings settings;
  const std::vector<float> rimmed = Resampled(ViewOf(ones.data(), Sized({4, 4, 1}, 2)), fine, settings);
  for (int at = 0; at < 64; ++at) {
    EXPECT_EQ(rimmed[at], at % 8 < 7 && at / 8 < 7 ? 1 : 0) << at;
  }
  settings.extrapolate = true;
  EXPECT_THAT(Resampled(ViewOf(ones.data(), Sized({4, 4, 1}, 2)), fine, settings), Each(1));
}

TEST_P(ResampleMethods, ACubicOvershootIsClampedAndNeverWraps) {
  const std::vector<std::uint16_t> step{0, 0, 0, 0, 65535, 65535, 65535, 65535};
  for (const bool likeItk : {false, true}) {
    ResampleSettings settings{{}, Interpolation::BSpline};
    settings.castLikeItk = likeItk;
    const auto shifted = Shifted(step, 0.5, settings);
    EXPECT_EQ(shifted[2], 0);
    EXPECT_NEAR(shifted[3], 32767.5, 0.5);
    EXPECT_EQ(shifted[4], 65535);
  }
}

TEST_P(ResampleMethods, CastingLikeItkTruncatesAndLimitsInfinity) {
  ResampleSettings settings;
  settings.castLikeItk = true;
  EXPECT_THAT(Shifted<std::int16_t>({-10, 0, 10}, 0.19, settings), ElementsAre(-8, 1, 10));
  EXPECT_THAT(Shifted<std::int16_t>({-10, 0, 10}, 0.19, {}), ElementsAre(-8, 2, 10));
  EXPECT_THAT(Shifted<float>({1, HUGE_VALF}, 0, settings), ElementsAre(1, std::numeric_limits<float>::max()));
  EXPECT_THAT(Shifted<float>({1, HUGE_VALF}, 0, {}), ElementsAre(1, HUGE_VALF));
}

TEST_P(ResampleMethods, LabelsStayTheInputsOwn) {
  const ResampleSettings label{{}, Interpolation::Label};
  EXPECT_THAT(Shifted<std::int32_t>({2, 4, 2, 16777217, 16777217}, 0.5, label), ElementsAre(2, 2, 2, 16777217, 0));
  constexpr std::int64_t kWide = std::int64_t{1} << 60;
  EXPECT_THAT(Shifted<std::int64_t>({kWide, kWide + 1, kWide}, 0.6, label), ElementsAre(kWide + 1, kWide, 0));
  // The nearest voxel holds 9, but the other three together weigh more.
  const std::vector<float> square{9, 3, 3, 3};
  EXPECT_THAT(At<double>(ViewOf(square.data(), Sized({2, 2, 1}, 2)), {0.4, 0.4}, {}, PointSpace::Index, label),
              ElementsAre(3));
}

TEST_P(ResampleMethods, ATextureHasEightBitWeights) {
  const ResampleSettings texture{{}, Interpolation::Texture};
  EXPECT_EQ(Shifted<float>({0, 1024}, 0.001, texture)[0], 0);
  EXPECT_EQ(Shifted<float>({0, 1024}, 0.003, texture)[0], 4);
}

TEST_P(ResampleMethods, ATextureKeepsToItsStatedError) {
  for (const int dimension : {2, 3}) {
    const Geometry grid = random.Grid({37, 31, dimension == 2 ? 1 : 23}, 1, dimension);
    const std::vector<float> pixels = Noise(3 * grid.Voxels());
    const Affine pose = random.Pose(30, 1, {}, dimension);
    EXPECT_THAT(Resampled(VectorView(pixels, grid), grid, {pose, Interpolation::Texture}),
                Pointwise(FloatNear(dimension / 256.0F), Resampled(VectorView(pixels, grid), grid, {pose})));
  }
}

TEST_P(ResampleMethods, EverySplinePassesThroughTheVoxelsOfAnyLine) {
  for (const Index3& size : {Index3{2, 3, 1}, Index3{1, 13, 2}, Index3{131, 12, 33}, Index3{5, 1, 70}}) {
    const Geometry grid = random.Grid(size, 1);
    const std::vector<float> pixels = Noise(2 * grid.Voxels());
    ResampleSettings settings{{}, Interpolation::BSpline};
    for (settings.splineOrder = 0; settings.splineOrder <= kMaxSplineOrder; ++settings.splineOrder) {
      EXPECT_THAT(Resampled(VectorView(pixels, grid), grid, settings), Pointwise(FloatNear(1e-5), pixels));
    }
  }
}

// Float output takes the fast path, and double output the general one.
TEST_P(ResampleMethods, TheFastPathAgreesWithTheGeneralOne) {
  for (const Index3& size : {Index3{75, 67, 1}, Index3{75, 67, 41}, Index3{76, 67, 41}}) {
    const int dimension = size[2] == 1 ? 2 : 3;
    const Geometry grid = random.Grid(size, 1, dimension);
    const std::vector<float> pixels = Noise(grid.Voxels());
    for (const Geometry& target : {grid, random.Grid(size, 0.4, dimension), random.Grid(size, 1, dimension),
                                   random.Grid({35, 22, size[2] / 2 + 1}, 3, dimension)}) {
      for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::BSpline}) {
        const bool extrapolate = target.spacing[0] > 2;
        const ResampleSettings settings{random.Pose(5, 3, {}, dimension), interpolation, -1, {}, extrapolate};
        const auto general = Resampled<double>(ViewOf(pixels.data(), grid), target, settings);
        EXPECT_THAT(Resampled(ViewOf(pixels.data(), grid), target, settings), Pointwise(FloatNear(5e-6), general));
      }
    }
  }
}

// On CUDA the width of the box that a block reads decides how it lies in shared memory.
TEST_P(ResampleMethods, TheFastPathAgreesAtEveryZoomAlongTheRows) {
  const Geometry grid = CentredGrid({96, 40, 36}, {{1, 1, 1}});
  const std::vector<float> pixels = Noise(grid.Voxels());
  for (const double spacing : {0.3, 0.6, 1.0, 1.4, 2.0, 2.6, 3.3}) {
    const Geometry target = CentredGrid({48, 48, 48}, {{spacing, 0.8, 0.7}});
    for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::BSpline}) {
      const ResampleSettings settings{random.Pose(8, 2), interpolation};
      const auto general = Resampled<double>(ViewOf(pixels.data(), grid), target, settings);
      EXPECT_THAT(Resampled(ViewOf(pixels.data(), grid), target, settings), Pointwise(FloatNear(5e-6), general));
    }
  }
}

TEST(Footprint, HoldsEveryPlaceWithinTheMarginAndLittleMore) {
  Random random(1);
  const std::array span{16, 12, 8};
  const Vec3 margin{{2.5, 1, 1}};
  const auto holds = [](const resampling::Footprint& footprint, const Vec3& at) {
    const auto [least, greatest] = footprint.RangeOfZ(static_cast<float>(at[0]), static_cast<float>(at[1]));
    return least <= at[2] && at[2] <= greatest;
  };
  for (int trial = 0; trial < 300; ++trial) {
    Mat3 map = std::pow(10, random.Uniform(-6, 1)) * random.Pose(random.Uniform(0, 180), 0).linear;
    for (int axis = 0; axis < 3; ++axis) {
      map[axis][trial % 3] = trial % 5 == 0 ? 0 : map[axis][trial % 3] + trial % 2 * map[axis][0];  // Flat, or sheared.
    }
    const resampling::Footprint footprint(map, span, margin);
    for (int signs = 0; signs < 64; ++signs) {
      Vec3 corner;
      Vec3 beyond;
      for (int axis = 0; axis < 3; ++axis) {
        corner[axis] = ((signs >> axis) % 2 - 0.5) * (span[axis] - 1);
        beyond[axis] = ((signs >> (axis + 3)) % 2 * 2 - 1) * margin[axis];
      }
      ASSERT_TRUE(holds(footprint, map * corner + beyond)) << trial;
    }
  }
  const resampling::Footprint turned(Rotation({{0, 0, 1}}, kPi / 4), span, margin);
  EXPECT_TRUE(holds(turned, {{7, 7, 0}}));
  EXPECT_FALSE(holds(turned, {{7.1, 7.1, 0}}));  // (7.5 √2 + 3.5) / 2 = 7.05.
}

TEST_P(ResampleMethods, ARegionsStartIndexIsPartOfItsPosition) {
  Geometry offset = Sized({9, 8, 7});
  offset.start = {10, 10, 10};
  Geometry moved = Sized(offset.size);
  moved.origin = {{10, 10, 10}};
  const std::vector<float> pixels = Noise(offset.Voxels());
  for (const std::string& name : NamesOf(Interpolation{})) {
    const ResampleSettings settings{random.Pose(20, 1, moved.Centre()), ParseName<Interpolation>(name, "")};
    EXPECT_THAT(Resampled(ViewOf(pixels.data(), offset), offset, settings),
                Pointwise(FloatNear(1e-5), Resampled(ViewOf(pixels.data(), moved), moved, settings)))
        << name;
  }
}

TEST_P(ResampleMethods, AChainAppliesItsFirstStepFirst) {
  const std::vector<float> ramp{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  const ImageView input = ViewOf(ramp.data(), Sized({10, 1, 1}, 2));
  const std::vector<double> vectors{1, 0, 2, 0};
  const auto field = TransformChain::Displacement(VectorView(vectors, Sized({2, 1, 1}, 2)));
  const TransformChain twice = Affine{Diagonal({{2, 1, 1}}), {}};
  EXPECT_THAT(Resampled(input, Sized({3, 1, 1}, 2), {field.Then(twice)}), ElementsAre(2, 6, 4));
  EXPECT_THAT(Resampled(input, Sized({3, 1, 1}, 2), {twice.Then(field)}), ElementsAre(1, 2, 4));
}

TEST_P(ResampleMethods, ATemporaryChainsFieldLastsAsLongAsItIsRead) {
  const Geometry grid = Sized({2, 1, 1}, 2);
  std::vector<double> vectors{0, 0, 3, 4};
  const auto spoil = [](std::vector<double>* values) { std::fill(values->begin(), values->end(), 100); };
  const auto make = [&] {
    return TransformChain::Displacement(VectorView(vectors, grid),
                                        std::shared_ptr<std::vector<double>>(&vectors, spoil));
  };
  EXPECT_EQ(LargestShift(grid, {}, make, context), 5);
  EXPECT_THAT(vectors, Each(100));
}

TEST_P(ResampleMethods, PointsGiveWhatAGridOfThemGives) {
  const Geometry grid = random.Grid({17, 13, 11}, 1);
  const Geometry target = random.Grid({19, 7, 5}, 1.2);
  const std::vector<float> pixels = Noise(2 * grid.Voxels());
  std::vector<double> points;
  for (std::int64_t at = 0; at < target.Voxels(); ++at) {
    const Vec3 point = target.IndexToPhysical()(ToVec3(IndexAt(at, target.size)));
    points.insert(points.end(), point.entries.begin(), point.entries.end());
  }
  for (const std::string& name : NamesOf(Interpolation{})) {
    const ResampleSettings settings{random.Pose(30, 2), ParseName<Interpolation>(name, ""), 0, {-1, -2}};
    EXPECT_THAT(At(VectorView(pixels, grid), points, Sized({target.Voxels(), 1, 1}), PointSpace::Physical, settings),
                Pointwise(FloatNear(1e-5), Resampled(VectorView(pixels, grid), target, settings)))
        << name;
  }
}

// On CUDA, float indices into a real or complex plane have kernels of their own.
TEST_P(ResampleMethods, FloatIndicesGiveWhatDoubleOnesGive) {
  const Geometry grid = Sized({40, 37, 1}, 2);
  for (const Geometry& shape : {Sized({1001, 1, 1}), Sized({45, 35, 1})}) {
    std::vector<float> points = Noise(2 * shape.Voxels(), -2, 42);
    const std::vector<float> special{-0.5, -0.5, 39.5, 3, kNaN, 3, 3, HUGE_VALF, 39, 36};
    std::copy(special.begin(), special.end(), points.begin());
    for (const int components : {1, 2}) {
      const std::vector<float> pixels = Noise(components * grid.Voxels());
      const ImageView input = VectorView(pixels, grid);
      ResampleSettings settings{{}, Interpolation::Linear, 0, {-1, -2}};
      settings.componentFills.resize(components);
      const auto exact = At<double>(input, {points.begin(), points.end()}, shape, PointSpace::Index, settings);
      EXPECT_EQ(exact[0], pixels[0]);
      EXPECT_EQ(exact[2 * components], -1);
      EXPECT_THAT(At(input, points, shape, PointSpace::Index, settings), Pointwise(FloatNear(1e-6), exact));
      settings.interpolation = Interpolation::Texture;
      EXPECT_THAT(At(input, points, shape, PointSpace::Index, settings), Pointwise(FloatNear(2.0F / 256), exact));
    }
  }
}

TEST_P(ResampleMethods, ANaNFillAndANaNVoxelAreBothKept) {
  EXPECT_THAT(Shifted<float>({1, 2, kNaN, 4, 5}, 1, {{}, Interpolation::Linear, kNaN}),
              ElementsAre(2, IsNan(), 4, 5, IsNan()));
}

TEST_P(ResampleMethods, ANaNStaysWithinTheSupportOfASpline) {
  const Geometry grid = Sized({30, 28, 26});
  const TestImage clean = Generate(grid, [](auto, const Vec3& p) {
    return 100 + 10 * std::sin(Dot(p, {{.1, .2, .1}}));
  });
  TestImage spoiled = clean;
  spoiled.voxels[Offset({15, 14, 13}, DenseStrides(grid.size))] = kNaN;
  for (const int order : {2, 3, 5}) {
    ResampleSettings settings{{{}, {{0.3, 0.2, 0.1}}}, Interpolation::BSpline};
    settings.splineOrder = order;
    const std::vector<float> expected = Resampled(clean.view(), grid, settings);
    const std::vector<float> found = Resampled(spoiled.view(), grid, settings);
    int lost = 0;
    for (std::size_t at = 0; at < found.size(); ++at) {
      lost += std::isnan(found[at]) ? 1 : 0;
      ASSERT_FALSE(std::abs(found[at] - expected[at]) > 0.01) << order;
    }
    EXPECT_EQ(lost, (order + 1) * (order + 1) * (order + 1));
  }
  ResampleSettings likeItk{{}, Interpolation::BSpline};
  likeItk.spreadNaNLikeItk = true;
  EXPECT_THAT(Resampled(spoiled.view(), grid, likeItk)[Offset({8, 8, 8}, DenseStrides(grid.size))], IsNan());
}

TEST_P(ResampleMethods, TheDefaultIsLabelOnlyForTheValuesOfALabelMap) {
  const Geometry grid = Sized({40, 30, 20});
  const Executor executor(context);
  const auto choice = [&](const auto& value) {
    const Buffer<float> voxels(executor, Generate(grid, [&](const Index3& at, auto) { return value(at); }).voxels);
    const Location where = GetParam() == Backend::Cuda ? Location::Device : Location::Host;
    executor.Wait();
    return DefaultInterpolation({ViewOf(voxels.data(), grid, where)}, false, context).interpolation;
  };
  const auto block = [](const Index3& at) { return (7 * (at[0] / 5) + 3 * (at[1] / 6) + 11 * (at[2] / 4)) % 40; };
  EXPECT_EQ(choice(block), Interpolation::Label);
  EXPECT_EQ(choice([](const Index3& at) { return at == Index3{3, 7, 11} ? 1 : 0; }), Interpolation::Nearest);
  EXPECT_EQ(choice([](const Index3& at) { return at[0] == 3 && at[2] == 5 ? 1 : 0; }), Interpolation::Nearest);
  EXPECT_EQ(choice([](const Index3& at) { return at[0] == 3 ? 1 : 0; }), Interpolation::Label);
  // One organ, and several seeds.
  EXPECT_EQ(choice([](const Index3& at) {
              return at[0] < 9 ? 1 : at[1] == at[0] && at[0] % 5 == 0 && at[2] == 4 ? at[0] : 0;
            }),
            Interpolation::Nearest);
  EXPECT_EQ(choice([&](const Index3& at) { return at[0] < 5 ? NAN : 1.0 * block(at); }), Interpolation::Nearest);
  EXPECT_EQ(choice([&](const Index3& at) { return block(at) + std::floor(random.Uniform(0, 4)); }),
            Interpolation::Linear);
  EXPECT_EQ(choice([&](const Index3& at) { return block(at) + 0.5; }), Interpolation::Linear);
  EXPECT_EQ(choice([&](const Index3& at) { return block(at) - 1000; }), Interpolation::Linear);
  EXPECT_EQ(choice([](const Index3& at) { return (at[0] + at[1]) / 4; }), Interpolation::Linear);
}

TEST_P(ResampleMethods, FlatColoursAreNotBlendedButAPhotographIs) {
  const Geometry grid = CentredGrid({40, 30, 1}, {{1, 1, 1}}, 2);
  for (const double noise : {0.0, 9.0}) {
    std::vector<std::uint8_t> rgb;
    for (std::int64_t i = 0; i < 3 * grid.Voxels(); ++i) {
      rgb.push_back(static_cast<std::uint8_t>((i / 3 % 40 / 10 == i % 3 ? 128 : 0) + random.Uniform(0, noise)));
    }
    const ImageView picture{{rgb.data(), PixelType::UInt8, DenseStrides(grid.size, 3), 3}, grid};
    EXPECT_EQ(DefaultInterpolation({picture}, false, context).interpolation,
              noise > 0 ? Interpolation::Linear : Interpolation::Nearest);
  }
}

TEST_P(ResampleMethods, TheRequiredInputIsEnough) {
  const Geometry grid = random.Grid({41, 37, 33}, 1);
  const std::vector<float> pixels = Noise(grid.Voxels());
  for (const double distance : {0.0, 18.0, 200.0}) {
    const Geometry target = random.Grid({7, 6, 5}, 1);
    const ResampleSettings settings{random.Pose(30, distance), Interpolation::Sinc, -1, {}, distance > 100};
    const Geometry required = RequiredInput(grid, target, settings);
    const Index3 first{required.start[0] - grid.start[0], required.start[1] - grid.start[1],
                       required.start[2] - grid.start[2]};
    EXPECT_LT(required.Voxels(), grid.Voxels() / 4);
    EXPECT_THAT(Resampled(Crop(ViewOf(pixels.data(), grid), first, required.size), target, settings),
                Pointwise(FloatNear(1e-6), Resampled(ViewOf(pixels.data(), grid), target, settings)));
  }
}

TEST_P(ResampleMethods, TilesGiveTheUntiledResult) {
  if (GetParam() == Backend::Host) {
    GTEST_SKIP() << "Only device memory is capped.";
  }
  Geometry grid = Sized({300, 24, 20});
  grid.start = {-7, 3, 5};
  const std::vector<float> pixels = Noise(grid.Voxels());
  const std::vector<float> vectors = Noise(3 * grid.Voxels(), -2, 2);
  const Geometry coarse = grid.Resized({30, 8, 8});
  const std::vector<float> coefficients = Noise(3 * coarse.Voxels(), -3, 3);
  const TransformChain turn = random.Pose(3, 4, grid.Centre());
  const TransformChain warp = turn.Then(TransformChain::Displacement(VectorView(vectors, grid)))
                                  .Then(TransformChain::BSpline(VectorView(coefficients, coarse)));
  for (const std::string& name : NamesOf(Interpolation{})) {
    for (const TransformChain& chain : {turn, warp}) {
      const ResampleSettings settings{chain, ParseName<Interpolation>(name, ""), -1, {}, !chain.IsLinear()};
      SetDeviceMemoryLimit(0);
      const std::vector<float> whole = Resampled(ViewOf(pixels.data(), grid), grid, settings);
      SetDeviceMemoryLimit(3 * pixels.size() * sizeof(float) / 2);
      EXPECT_THAT(Resampled(ViewOf(pixels.data(), grid), grid, settings),
                  Pointwise(FloatNear(name == "texture" ? 3.0F / 256 : 5e-6F), whole))
          << name;
    }
  }
  const Geometry list = Sized({grid.Voxels(), 1, 1});
  const std::vector<float> points = Noise(3 * list.Voxels(), 2, 28);
  const std::vector<float> tiled = At(ViewOf(pixels.data(), grid), points, list, PointSpace::Index, {});
  SetDeviceMemoryLimit(100);
  EXPECT_THROW(Resampled(ViewOf(pixels.data(), grid), grid, {}), OutOfDeviceMemory);
  SetDeviceMemoryLimit(0);
  EXPECT_EQ(At(ViewOf(pixels.data(), grid), points, list, PointSpace::Index, {}), tiled);
}

TEST_P(ResampleMethods, ALargeOutputIsWholeAndDoesNotDependOnTheThreads) {
  const std::vector<float> corners{0, 1, 2, 3};
  const ImageView input = ViewOf(corners.data(), Sized({2, 2, 1}, 2));
  Geometry fine = Sized({2049, 2049, 1}, 2);
  fine.spacing = {{1.0 / 2048, 1.0 / 2048, 1}};
  const std::vector<float> expected =
      Generate(fine, [](const Index3&, const Vec3& point) { return point[0] + 2 * point[1]; }).voxels;
  for (const int threads : {1, 3}) {
    context.threads = threads;
    EXPECT_TRUE(Resampled(input, fine, {}) == expected);
  }
}

TEST_P(ResampleMethods, BadRequestsAreNamed) {
  const Geometry grid = Sized({2, 2, 1}, 2);
  std::vector<float> pixels(4);
  const std::vector<float> triples(12);
  const ImageView input = ViewOf(pixels.data(), grid);
  const auto with = [&](auto ResampleSettings::*setting, auto value) {
    ResampleSettings settings;
    settings.*setting = value;
    return [=] { Resampled(input, grid, settings); };
  };
  EXPECT_THAT(with(&ResampleSettings::splineOrder, 6), RefusesWith("order 6"));
  EXPECT_THAT(with(&ResampleSettings::sincRadius, 0), RefusesWith("radius 0"));
  EXPECT_THAT(with(&ResampleSettings::componentFills, std::vector{1.0, 2.0}), RefusesWith("fill value has 2"));
  Geometry flat = grid;
  flat.direction[1] = flat.direction[0];
  EXPECT_THAT([&] { Resampled(ViewOf(pixels.data(), flat), grid, {}); }, RefusesWith("input image has a singular"));
  EXPECT_THAT([&] { Resampled(input, flat, {}); }, RefusesWith("output image has a singular"));
  EXPECT_THAT([&] { Resample(input, MutableViewOf(pixels.data(), grid), {}, context); }, RefusesWith("in place"));
  EXPECT_THAT([&] { Resample(VectorView(triples, grid), MutableViewOf(pixels.data(), grid), {}, context); },
              RefusesWith("1 components and the input 3"));
  EXPECT_THAT([&] { TransformChain::Displacement(VectorView(triples, grid)); }, RefusesWith("give it 2 components"));
  EXPECT_THAT([&] { At(input, triples, grid, PointSpace::Index, {}); }, RefusesWith("each point 2 components"));
  EXPECT_THAT([&] { At<float>(input, {0, 0}, {}, PointSpace::Index, {Affine{}}); }, RefusesWith("act on indices"));
  EXPECT_THAT([&] { Shifted(std::vector<float>(40000), 0, {{}, Interpolation::Texture}); }, RefusesWith("32768"));
}

}  // namespace
}  // namespace cudafilters::resample_methods_test
