#include "Testing/Support/backend_test.h"
#include "Testing/Support/scenes.h"
#include "itkCovarianceSampleFilter.h"
#include "itkCudaMahalanobisDistanceImageFilter.h"
#include "itkListSample.h"
#include "itkMahalanobisDistanceMembershipFunction.h"
#include "itkVectorImage.h"

namespace cudafilters::mahalanobis_filter_test {
namespace {

using Channels = itk::VectorImage<short, 3>;
using Filter = itk::CudaMahalanobisDistanceImageFilter<Channels, itk::Image<double, 3>>;
using Measurement = itk::Array<double>;

auto ThrowsWith(const std::string& words) {
  return testing::ThrowsMessage<itk::ExceptionObject>(testing::HasSubstr(words));
}

class MahalanobisFilter : public BackendTest {
 protected:
  Channels::Pointer Scan(const Index3& size, int channels) {
    auto image = Channels::New();
    itk::CudaFiltersBridge::SetGeometry(*image, random.Grid(size, 1));
    image->SetNumberOfComponentsPerPixel(channels);
    image->Allocate();
    double carried = 0;
    std::generate_n(image->GetBufferPointer(), Product(size) * channels,
                    [&] { return carried = 0.7 * carried + random.Uniform(0, 500); });
    return image;
  }

  static Measurement At(const Channels& image, std::size_t voxel) {
    Measurement values(image.GetNumberOfComponentsPerPixel());
    std::copy_n(image.GetBufferPointer() + voxel * values.Size(), values.Size(), values.begin());
    return values;
  }

  // Against stock ITK, with the distribution of every `step`th voxel of `source`.
  static void ExpectStockDistances(Filter& filter, const Channels& source, std::size_t step) {
    filter.Update();
    const auto list = itk::Statistics::ListSample<Measurement>::New();
    list->SetMeasurementVectorSize(source.GetNumberOfComponentsPerPixel());
    for (std::size_t i = 0; i < source.GetBufferedRegion().GetNumberOfPixels(); i += step) {
      list->PushBack(At(source, i));
    }
    const auto moments = itk::Statistics::CovarianceSampleFilter<itk::Statistics::ListSample<Measurement>>::New();
    moments->SetInput(list);
    moments->Update();
    const auto stock = itk::Statistics::MahalanobisDistanceMembershipFunction<Measurement>::New();
    stock->SetMean(moments->GetMean());
    stock->SetCovariance(moments->GetCovarianceMatrix());
    const Channels& input = *filter.GetInput();
    ASSERT_EQ(filter.GetOutput()->GetBufferedRegion(), input.GetBufferedRegion());
    ASSERT_EQ(filter.GetOutput()->GetOrigin(), input.GetOrigin());
    for (std::size_t i = 0; i < input.GetBufferedRegion().GetNumberOfPixels(); ++i) {
      ASSERT_NEAR(filter.GetOutput()->GetBufferPointer()[i], std::sqrt(stock->Evaluate(At(input, i))), 1e-9);
    }
  }

  Random random{8};
};

TEST_P(MahalanobisFilter, EachSourceOfTheDistributionMatchesStockItk) {
  for (const int channels : {3, 11}) {
    const auto input = Scan({9, 8, 7}, channels);
    const auto reference = Scan({5, 11, 6}, channels);
    const auto filter = Filter::New();
    filter->SetBackend(GetParam());
    filter->SetInput(input);
    ExpectStockDistances(*filter, *input, 1);
    filter->SetReferenceImage(reference);
    ExpectStockDistances(*filter, *reference, 1);

    const auto mask = Filter::MaskImageType::New();
    itk::CudaFiltersBridge::SetGeometry(*mask, itk::CudaFiltersBridge::GeometryOf(*reference));
    mask->Allocate();
    std::generate_n(mask->GetBufferPointer(), 5 * 11 * 6, [i = 0]() mutable { return i++ % 3 == 0; });
    filter->SetMaskImage(mask);
    ExpectStockDistances(*filter, *reference, 3);
    EXPECT_EQ(filter->GetBackendUsed(), GetParam());
    std::ostringstream printed;
    filter->Print(printed);
    EXPECT_THAT(printed.str(), testing::HasSubstr("Samples in the last estimate: 110"));

    mask->SetOrigin(input->GetOrigin());
    EXPECT_THAT([&] { filter->Update(); }, ThrowsWith("The mask is not on the grid"));
  }
}

// Stock ITK takes this covariance for singular.
TEST_P(MahalanobisFilter, AGivenSmallCovarianceGivesTheTrueDistance) {
  using Plane = itk::Image<itk::Vector<float, 3>, 2>;
  const auto image = Plane::New();
  image->SetRegions(Plane::SizeType{{3, 2}});
  image->Allocate();
  image->FillBuffer(Plane::PixelType(std::array<float, 3>{0.09F, 0.12F, 0}.data()));
  const auto filter = itk::CudaMahalanobisDistanceImageFilter<Plane>::New();
  filter->SetBackend(GetParam());
  filter->SetInput(image);
  EXPECT_THAT([&] { filter->Update(); }, ThrowsWith("dimension 1 is constant"));
  Filter::MeanType mean(3);
  mean.Fill(0);
  filter->SetMean(mean);
  EXPECT_THAT([&] { filter->Update(); }, ThrowsWith("set both"));
  for (const double deviation : {0.03, 0.05}) {
    Filter::CovarianceType covariance(3, 3);
    covariance.SetIdentity();
    filter->SetCovariance(covariance * (deviation * deviation));
    filter->Update();
    EXPECT_NEAR(filter->GetOutput()->GetPixel({{2, 1}}), 0.15 / deviation, 1e-6);
  }
}

TEST_P(MahalanobisFilter, ProgressRisesAndAnAbortStops) {
  const auto filter = Filter::New();
  filter->SetBackend(GetParam());
  filter->SetInput(Scan({6, 6, 6}, 2));
  std::vector<float> progress;
  bool abort = false;
  filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject& /*event*/) {
    progress.push_back(filter->GetProgress());
    filter->SetAbortGenerateData(abort);
  });
  filter->Update();
  EXPECT_TRUE(progress.size() > 2 && std::is_sorted(progress.begin(), progress.end()));
  abort = true;
  filter->SetRegularization(0.1);
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
}

ON_BOTH_BACKENDS(MahalanobisFilter);

}  // namespace
}  // namespace cudafilters::mahalanobis_filter_test
