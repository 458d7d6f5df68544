#include "Testing/ITK/resample_parity.h"
#include "itkAzimuthElevationToCartesianTransform.h"
#include "itkComplexBSplineInterpolateImageFunction.h"
#include "itkRGBPixel.h"

namespace cudafilters::resample_pixels_test {
namespace {

namespace bridge = itk::CudaFiltersBridge;
using Plane = itk::Image<std::uint32_t, 2>;
using testing::HasSubstr;

class Brighter : public itk::LinearInterpolateImageFunction<Plane> {
 public:
  static itk::SmartPointer<Brighter> New() {
    itk::SmartPointer<Brighter> made(new Brighter);
    made->UnRegister();
    return made;
  }
  OutputType EvaluateAtContinuousIndex(const ContinuousIndexType& index) const override {
    return 2 * LinearInterpolateImageFunction::EvaluateAtContinuousIndex(index);
  }
};

class ResamplePixels : public ResampleParity {
 protected:
  template <class Image>
  Resamplers<Image> Compare(const typename Image::PixelType& fill, int components = 1, double highest = 250) {
    const auto input = Noise<Image>(random.Grid({17, 13, 1}, 2, 2), 1, highest, components);
    Resamplers<Image> both(GetParam(), input, random.Grid({29, 23, 1}, 1.5, 2));
    both.Use(RandomAffine<2>());
    both.Set([&](auto& filter) { filter.SetDefaultPixelValue(fill); });
    ExpectSame(both);
    return both;
  }

  // On CUDA the filter refuses, and on the host the stock class runs.
  template <class Filter>
  void ExpectFallback(Filter& filter, const std::string& reason) const {
    filter.SetBackend(GetParam());
    if (GetParam() == Backend::Cuda) {
      EXPECT_THAT([&] { filter.Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr(reason)));
    } else {
      filter.Update();
      EXPECT_THAT(filter.GetFallbackReason(), HasSubstr(reason));
    }
  }
};
ON_BOTH_BACKENDS(ResamplePixels);

// The stock filter does not compile for complex pixels, so core is compared with ITK's interpolator.
TEST_P(ResamplePixels, Complex) {
  using Image = itk::Image<std::complex<float>, 2>;
  const auto input = Noise<Image>(random.Grid({37, 31, 1}, 2, 2));
  const Geometry grid = random.Grid({19, 17, 1}, 1.5, 2);
  const auto ours = Noise<Image>(grid);
  const auto stock = Noise<Image>(grid);
  const auto spline = itk::ComplexBSplineInterpolateImageFunction<Image>::New();
  spline->SetInputImage(input);
  for (itk::ImageRegionIteratorWithIndex<Image> it(stock, stock->GetBufferedRegion()); !it.IsAtEnd(); ++it) {
    it.Set(Image::PixelType(spline->Evaluate(stock->TransformIndexToPhysicalPoint<double>(it.GetIndex()))));
  }
  Resample(bridge::ViewOf(*input), bridge::MutableViewOf(*ours), {{}, Interpolation::BSpline}, context);
  ExpectSame(bridge::ViewOf(*ours), bridge::ViewOf(*stock), Match::WithinTolerance);
}

TEST_P(ResamplePixels, Rgb) {
  using Image = itk::Image<itk::RGBPixel<std::uint8_t>, 2>;
  Image::PixelType fill;
  fill.Set(7, 80, 190);
  const auto both = Compare<Image>(fill);
  both.Use<itk::NearestNeighborInterpolateImageFunction<Image>>();
  ExpectSame(both, Match::Exact);
}

TEST_P(ResamplePixels, VectorImageWithAndWithoutAFill) {
  using Image = itk::VectorImage<float, 2>;
  Compare<Image>({}, 5);
  const std::array<float, 2> fill{-3, -4};
  Compare<Image>(Image::PixelType(fill.data(), 2), 2);
}

TEST_P(ResamplePixels, AUsersInterpolatorRunsInTheStockClass) {
  const auto both = Compare<Plane>(3, 1, 2e9);
  both.Use<Brighter>();
  ExpectFallback(*both.ours, "LinearInterpolateImageFunction of this kind");
  if (GetParam() == Backend::Host) {
    both.stock->Update();
    EXPECT_EQ(ValuesOf(*both.ours->GetOutput()), ValuesOf(*both.stock->GetOutput()));
  }
}

TEST_P(ResamplePixels, CoordinatesOfTwoTypesRunInTheStockClass) {
  const auto filter = itk::CudaResampleImageFilter<Plane, Plane, float, double>::New();
  filter->SetInput(Noise<Plane>(random.Grid({5, 5, 1}, 1, 2)));
  filter->SetSize({{3, 3}});
  ExpectFallback(*filter, "differ in their coordinates");
}

TEST_P(ResamplePixels, ANearlySingularDirectionIsNamed) {
  Geometry grid = CentredGrid({5, 5, 1}, {{1, 1, 1}}, 2);
  grid.direction[0] = {{1, 1, 0}};
  grid.direction[1] = {{1, 1 + 1e-12, 0}};
  const Resamplers<Plane> both(GetParam(), Noise<Plane>(grid), random.Grid({5, 5, 1}, 1, 2));
  EXPECT_THAT([&] { both.ours->Update(); }, testing::ThrowsMessage<itk::ExceptionObject>(HasSubstr("singular")));
}

class DeniedAffine : public itk::AffineTransform<double, 2> {
 public:
  static itk::SmartPointer<DeniedAffine> Make() {
    itk::SmartPointer<DeniedAffine> made = new DeniedAffine;
    made->UnRegister();
    return made;
  }
  bool IsLinear() const override { return false; }
};

TEST(TransformBridge, LeavesToItkAnAffineTransformThatDeniesBeingLinear) {
  EXPECT_THAT(bridge::WhyNoChain(*DeniedAffine::Make()), HasSubstr("has no AffineTransform of this kind"));
}

// It derives from AffineTransform without being linear.
TEST(TransformBridge, NamesATransformThatCoreLacks) {
  const auto polar = itk::AzimuthElevationToCartesianTransform<double, 3>::New();
  EXPECT_THAT([&] { bridge::ToChain(*polar, "The transform 'a.h5'"); },
              RefusesWith("'a.h5' cannot be applied because CudaFilters has no AzimuthElevation"));
}

}  // namespace
}  // namespace cudafilters::resample_pixels_test
