#include "Testing/ITK/resample_parity.h"
#include "itkBSplineDeformableTransform.h"
#include "itkBSplineTransform.h"
#include "itkCompositeTransform.h"
#include "itkDisplacementFieldTransform.h"
#include "itkScaleTransform.h"
#include "itkTranslationTransform.h"

namespace cudafilters::resample_filter_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;
namespace window = itk::Function;
using Floats = itk::Image<float, 3>;
using Shorts = itk::Image<short, 2>;
using Doubles = itk::Image<double, 2>;

class ResampleFilter : public ResampleParity {
 protected:
  template <class Image>
  Resamplers<Image> RandomScene(Index3 size) {
    constexpr unsigned int kDimension = Image::ImageDimension;
    size[2] = kDimension == 2 ? 1 : size[2];
    Geometry grid = random.Grid(size, 2, kDimension);
    // ITK's B-spline reads index 0 of an axis of one voxel, wherever that axis starts.
    const Vec3 centre = grid.Centre();
    std::transform(size.begin(), size.end(), grid.start.begin(), grid.start.begin(),
                   [](std::int64_t length, std::int64_t start) { return length == 1 ? 0 : start; });
    grid.origin = grid.origin + centre - grid.Centre();
    Resamplers<Image> both(GetParam(), Noise<Image>(grid, -1000, 1000),
                           random.Grid({23, 19, kDimension == 2 ? 1 : 17}, 1.5, kDimension));
    both.Use(RandomAffine<kDimension>());
    both.Set([](auto& filter) { filter.SetDefaultPixelValue(-5); });
    return both;
  }

  template <class Image>
  void CompareInterpolators(const Index3& size) {
    const Resamplers<Image> both = RandomScene<Image>(size);
    ExpectSame(both);
    for (unsigned int order = 0; order <= kMaxSplineOrder; ++order) {
      SCOPED_TRACE(order);
      both.Set([&](auto& filter) {
        const auto spline = itk::BSplineInterpolateImageFunction<Image>::New();
        spline->SetSplineOrder(order);
        filter.SetInterpolator(spline);
      });
      ExpectSame(both);
    }
    both.template Use<itk::WindowedSincInterpolateImageFunction<Image, 3>>();
    ExpectSame(both);
    both.template Use<itk::NearestNeighborInterpolateImageFunction<Image>>();
    ExpectSame(both, Match::Exact);
    both.Set([](auto& filter) {
      filter.SetExtrapolator(itk::NearestNeighborExtrapolateImageFunction<Image, double>::New());
    });
    ExpectSame(both, Match::Exact);
  }

  template <class Transform>
  typename Transform::Pointer Randomised(typename Transform::Pointer transform) {
    typename Transform::ParametersType parameters(transform->GetNumberOfParameters());
    std::generate(parameters.begin(), parameters.end(), [&] { return random.Uniform(-3, 3); });
    transform->SetParametersByValue(parameters);
    return transform;
  }

  template <unsigned int kDimension, unsigned int kOrder>
  auto RandomSpline() {
    using Spline = itk::BSplineTransform<double, kDimension, kOrder>;
    const auto spline = Spline::New();
    const auto domain = itk::ImageBase<kDimension>::New();
    bridge::SetGeometry(*domain, random.Grid({20, 20, kDimension == 2 ? 1 : 20}, 1, kDimension));
    spline->SetTransformDomainDirection(domain->GetDirection());
    spline->SetTransformDomainOrigin(
        domain->template TransformIndexToPhysicalPoint<double>(domain->GetBufferedRegion().GetIndex()));
    spline->SetTransformDomainPhysicalDimensions(typename Spline::PhysicalDimensionsType(20));
    spline->SetTransformDomainMeshSize(Spline::MeshSizeType::Filled(3));
    return Randomised<Spline>(spline);
  }

  template <class Image>
  void CompareTransforms() {
    constexpr unsigned int kDimension = Image::ImageDimension;
    const Resamplers<Image> both = RandomScene<Image>({19, 17, 13});
    const auto field = itk::DisplacementFieldTransform<double, kDimension>::New();
    field->SetDisplacementField(Noise<itk::Image<itk::Vector<double, kDimension>, kDimension>>(
        random.Grid({9, 7, kDimension == 2 ? 1 : 8}, 3, kDimension), -3, 3));
    const auto inner = itk::CompositeTransform<double, kDimension>::New();
    inner->AddTransform(RandomAffine<kDimension>());
    inner->AddTransform(RandomSpline<kDimension, 3>());
    const auto outer = itk::CompositeTransform<double, kDimension>::New();
    outer->AddTransform(field);
    outer->AddTransform(inner);
    for (const auto* transform :
         std::vector<const itk::Transform<double, kDimension, kDimension>*>{field, inner, outer}) {
      both.Use(transform);
      ExpectSame(both);
    }
  }
};
ON_BOTH_BACKENDS(ResampleFilter);

TEST_P(ResampleFilter, InterpolatesAsStockItk) {
  for (const Index3& size : {Index3{13, 17, 11}, Index3{47, 7, 1}, Index3{1, 9, 23}, Index3{16, 37, 4}}) {
    SCOPED_TRACE(testing::PrintToString(size));
    CompareInterpolators<Floats>(size);
    CompareInterpolators<Shorts>(size);
    CompareInterpolators<Doubles>(size);
  }
}

TEST_P(ResampleFilter, HasEveryWindowOfTheSinc) {
  const auto both = RandomScene<Doubles>({19, 23, 1});
  both.Use<itk::WindowedSincInterpolateImageFunction<Doubles, 1, window::CosineWindowFunction<1>>>();
  ExpectSame(both);
  both.Use<itk::WindowedSincInterpolateImageFunction<Doubles, 4, window::WelchWindowFunction<4>>>();
  ExpectSame(both);
  both.Use<itk::WindowedSincInterpolateImageFunction<Doubles, 5, window::LanczosWindowFunction<5>>>();
  ExpectSame(both);
  both.Use<itk::WindowedSincInterpolateImageFunction<Doubles, 8, window::BlackmanWindowFunction<8>>>();
  ExpectSame(both);
}

TEST_P(ResampleFilter, HasTheGaussiansAndTheSincThatAntsUses) {
  const auto both = RandomScene<Doubles>({19, 23, 1});
  both.Use<itk::WindowedSincInterpolateImageFunction<Doubles, 3, window::LanczosWindowFunction<3>,
                                                     itk::ConstantBoundaryCondition<Doubles>>>();
  ExpectSame(both);
  using Gaussian = itk::GaussianInterpolateImageFunction<Doubles>;
  const auto use = [&](const Gaussian::Pointer& gaussian, double alpha) {
    gaussian->SetParameters(std::array{2.5, 1.5}.data(), alpha);
    both.Set([&](auto& filter) { filter.SetInterpolator(gaussian); });
  };
  use(Gaussian::New(), 2);
  both.ours->SetBackend(Backend::Host);
  both.ours->Update();
  EXPECT_THAT(both.ours->GetFallbackReason(), testing::HasSubstr("does not start at index 0"));
  both.ours->SetBackend(GetParam());
  Geometry grid = itk::CudaFiltersBridge::GeometryOf(*both.ours->GetInput());
  grid.origin = grid.IndexToPhysical().offset;
  grid.start = {};
  const auto input = Noise<Doubles>(grid);
  both.Set([&](auto& filter) { filter.SetInput(input); });
  ExpectSame(both);
  // There are more labels under the Gaussian than one sweep has room for.
  double* voxels = input->GetBufferPointer();
  std::transform(voxels, voxels + 19 * 23, voxels, [](double value) { return std::round(value / 30); });
  use(itk::LabelImageGaussianInterpolateImageFunction<Doubles>::New(), 4);
  ExpectSame(both, Match::Exact);
}

TEST_P(ResampleFilter, TransformsAsStockItk) {
  CompareTransforms<Floats>();
  CompareTransforms<Doubles>();
  const auto both = RandomScene<Doubles>({19, 17, 1});
  both.Use(RandomSpline<2, 1>());
  ExpectSame(both);
  both.Use(RandomSpline<2, 2>());
  ExpectSame(both);
}

// The output's first and last voxels lie exactly on the ends of both domains.
TEST_P(ResampleFilter, EachKindOfBSplineEndsWhereItksDoes) {
  const Geometry grid = CentredGrid({9, 9, 1}, {{1, 1, 1}}, 2);
  const Resamplers<Doubles> both(GetParam(), Noise<Doubles>(CentredGrid({21, 21, 1}, {{1, 1, 1}}, 2)), grid);
  const std::array<double, 10> lattice{7, 7, -6, -6, 2, 2, 1, 0, 0, 1};
  const itk::OptimizerParameters<double> fixed(lattice.data(), lattice.size());
  using Spline = itk::BSplineTransform<double, 2, 3>;
  const auto spline = Spline::New();
  spline->SetFixedParameters(fixed);
  both.Use(Randomised<Spline>(spline));
  ExpectSame(both);
  using Legacy = itk::BSplineDeformableTransform<double, 2, 3>;
  const auto legacy = Legacy::New();
  legacy->SetFixedParameters(fixed);
  legacy->SetBulkTransform(RandomAffine<2>());
  both.Use(Randomised<Legacy>(legacy));
  ExpectSame(both);
}

// Half-voxel shifts at awkward spacings, where the last bit of each index decides.
TEST_P(ResampleFilter, BreaksTiesAsStockItk) {
  for (int trial = 0; trial < 8; ++trial) {
    const Geometry grid =
        trial % 2 == 0 ? random.Grid({101, 13, 1}, 0.7, 2) : CentredGrid({100, 11, 1}, {{0.1 * trial, 0.7, 1}}, 2);
    const Vec3 half = grid.IndexToPhysical().linear * Vec3{{0.5, -0.5, 0}};
    const auto shift = itk::TranslationTransform<double, 2>::New();
    shift->SetOffset(itk::Vector<double, 2>(half.entries.data()));
    const auto scale = itk::ScaleTransform<double, 2>::New();
    scale->SetCenter(itk::Point<double, 2>(grid.origin.entries.data()));
    scale->SetScale(itk::FixedArray<double, 2>::Filled(0.5));
    const auto still = itk::DisplacementFieldTransform<double, 2>::New();
    still->SetDisplacementField(Noise<itk::Image<itk::Vector<double, 2>, 2>>(grid, 0, 0));
    const auto voxelByVoxel = itk::CompositeTransform<double, 2>::New();
    voxelByVoxel->AddTransform(still);
    voxelByVoxel->AddTransform(shift);

    const Resamplers<Shorts> both(GetParam(), Noise<Shorts>(grid, 1, 5), grid);
    for (const auto* transform : std::vector<const itk::Transform<double, 2, 2>*>{shift, scale, voxelByVoxel}) {
      SCOPED_TRACE(Concat(trial, transform->GetNameOfClass()));
      both.Use(transform);
      both.Use<itk::NearestNeighborInterpolateImageFunction<Shorts>>();
      ExpectSame(both, Match::Exact);
#if __has_include("itkLabelImageGenericInterpolateImageFunction.h")
      both.Use<itk::LabelImageGenericInterpolateImageFunction<Shorts, itk::LinearInterpolateImageFunction>>();
      ExpectSame(both, Match::Exact);
#endif
    }
  }
}

TEST_P(ResampleFilter, DecidesTheRimAsStockItk) {
  for (int trial = 0; trial < 4; ++trial) {
    const Geometry grid = random.Grid({21, 13, 11}, 0.7);
    const Resamplers<Floats> both(GetParam(), Noise<Floats>(grid), grid);
    both.Use(bridge::ToTransform<3>(Affine{{}, grid.IndexToPhysical().linear * Vec3{{0.5, -0.5, 0.5}}}, {}));
    ExpectSame(both);
  }
}

TEST_P(ResampleFilter, ARequestedRegionNeedsPartOfTheInputAndBreaksTiesAlike) {
  const Geometry grid = CentredGrid({100, 40, 1}, {{0.7, 0.3, 1}}, 2);
  const auto input = Noise<Shorts>(grid);
  const Resamplers<Shorts> both(GetParam(), input, grid);
  both.Use(bridge::ToTransform<2>(Affine{{}, {{0.35, 0.15, 0}}}, {}));
  both.Use<itk::NearestNeighborInterpolateImageFunction<Shorts>>();
  const Shorts::RegionType region({{31, 7}}, {{50, 9}});
  both.Set([&](auto& filter) {
    filter.GetOutput()->SetRequestedRegion(region);
    filter.Update();
  });
  EXPECT_EQ(both.ours->GetOutput()->GetBufferedRegion(), region);
  EXPECT_LT(input->GetRequestedRegion().GetNumberOfPixels(), 1000U);
  ExpectSame(bridge::ViewOf(*both.ours->GetOutput()), bridge::ViewOf(*both.stock->GetOutput()), Match::Exact);
}

TEST_P(ResampleFilter, NeverHandsTheInputToASplineInterpolator) {
  const auto both = RandomScene<Floats>({9, 9, 9});
  both.Use<itk::BSplineInterpolateImageFunction<Floats>>();
  const itk::ModifiedTimeType before = both.ours->GetInterpolator()->GetMTime();
  both.ours->Update();
  EXPECT_EQ(both.ours->GetInterpolator()->GetInputImage(), nullptr);
  EXPECT_EQ(both.ours->GetInterpolator()->GetEndIndex(), Floats::IndexType{});
  EXPECT_EQ(both.ours->GetInterpolator()->GetMTime(), before);
}

TEST_P(ResampleFilter, RunsAgainOnlyAfterAChange) {
  const auto both = RandomScene<Floats>({9, 9, 9});
  const auto transform = RandomAffine<3>();
  both.Use(transform);
  int runs = 0;
  both.ours->AddObserver(itk::StartEvent(), [&](const itk::EventObject&) { ++runs; });
  ExpectSame(both);
  ExpectSame(both);
  EXPECT_EQ(runs, 1);
  transform->Scale(0.9);
  ExpectSame(both);
  const std::vector<double> exact = ValuesOf(*both.ours->GetOutput());
  both.ours->UseTextureOn();
  both.ours->Update();
  EXPECT_THAT(LargestDifference(ValuesOf(*both.ours->GetOutput()), exact),
              testing::AllOf(testing::Gt(0.1), testing::Lt(2000 * 3 / 256.0)));
  std::ostringstream text;
  both.ours->Print(text);
  EXPECT_THAT(text.str(), testing::HasSubstr("UseTexture: On"));
}

TEST_P(ResampleFilter, CanBeAbortedFromItsProgress) {
  const auto both = RandomScene<Floats>({9, 9, 9});
  both.ours->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) { both.ours->AbortGenerateDataOn(); });
  EXPECT_THROW(both.ours->Update(), itk::ProcessAborted);
}

}  // namespace
}  // namespace cudafilters::resample_filter_test
