#include "Testing/ITK/itk_images.h"
#include "Testing/Support/backend_test.h"
#include "itkCudaConvolutionImageFilter.h"
#include "itkCudaFFTConvolutionImageFilter.h"
#include "itkStreamingImageFilter.h"

namespace cudafilters::convolution_filters_test {
namespace {

using Volume3 = itk::Image<float, 3>;
using Ours = itk::CudaConvolutionImageFilter<Volume3>;

class ConvolutionFilters : public BackendTest {
 protected:
  template <class Pixel, unsigned int kDimension>
  auto Noise(const Index3& size, double low, double high) {
    return ToItk<Pixel, kDimension>(
        Generate(random.Grid(size, 1, kDimension), [&](auto...) { return random.Uniform(low, high); }));
  }

  template <class Filter, class Image, class Kernel>
  auto Make(const Image& image, const Kernel& kernel) {
    auto filter = Filter::New();
    filter->SetInput(image);
    filter->SetKernelImage(kernel);
    if (auto* execution = dynamic_cast<itk::CudaExecution*>(filter.GetPointer())) {
      execution->SetBackend(GetParam());
    }
    return filter;
  }

  // Stock ITK computes in double on a copy of the pixels, so that one instantiation of it serves every pixel type.
  template <class Filter, class Stock>
  void ExpectParity(double low, double high, double relative) {
    using Image = typename Filter::InputImageType;
    using Exact = typename Stock::InputImageType;
    using Pixel = typename Image::PixelType;
    constexpr unsigned int kDimension = Image::ImageDimension;
    const std::array<Index3, 4> sizes{{{23, 17, 7}, {31, 9, 3}, {7, 13, 11}, {1, 5, 1}}};
    for (int trial = 0; trial < 24; ++trial) {
      Index3 size = sizes[trial % 4];
      size[2] = kDimension == 2 ? 1 : size[2];
      Index3 taps{};
      for (int axis = 0; axis < 3; ++axis) {
        taps[axis] = static_cast<std::int64_t>(random.Uniform(1, std::min<double>(size[axis] + 1, 8)));
      }
      const TestImage source = Generate(random.Grid(size, 1, kDimension), [&](auto...) {
        return static_cast<Pixel>(static_cast<float>(random.Uniform(low, high)));
      });
      const bool normalize = trial / 12 == 0;
      const auto kernel = Noise<double, kDimension>(taps, 0.1 / Product(taps), 1.0 / Product(taps));
      const auto ours = Make<Filter>(ToItk<Pixel, kDimension>(source), kernel);
      const auto stock = Make<Stock>(ToItk<double, kDimension>(source), kernel);
      std::tuple<itk::ConstantBoundaryCondition<Image>, itk::PeriodicBoundaryCondition<Image>> ourConditions;
      std::tuple<itk::ConstantBoundaryCondition<Exact>, itk::PeriodicBoundaryCondition<Exact>> stockConditions;
      const auto run = [&](const auto& filter, auto& conditions) {
        std::get<0>(conditions).SetConstant(9);
        if (trial % 3 == 1) {
          filter->SetBoundaryCondition(&std::get<0>(conditions));
        } else if (trial % 3 == 2) {
          filter->SetBoundaryCondition(&std::get<1>(conditions));
        }
        filter->SetNormalize(normalize);
        if (trial % 5 == 0) {
          filter->SetOutputRegionModeToValid();
        }
        filter->Update();
        return ValuesOf(*filter->GetOutput());
      };
      std::vector<double> truth = run(stock, stockConditions);
      const double scale = LargestDifference(truth, std::vector<double>(truth.size()));
      if (std::is_integral_v<Pixel>) {
        std::for_each(truth.begin(), truth.end(), [](double& value) { value = std::trunc(value); });
      }
      EXPECT_LE(LargestDifference(run(ours, ourConditions), truth), std::is_integral_v<Pixel> ? 1 : relative * scale)
          << typeid(Pixel).name() << " trial " << trial;
      EXPECT_EQ(ours->GetOutput()->GetBufferedRegion(), stock->GetOutput()->GetBufferedRegion());
      EXPECT_EQ(ours->GetOutput()->GetOrigin(), stock->GetOutput()->GetOrigin());
      EXPECT_EQ(ours->GetBackendUsed(), GetParam());
    }
  }

  template <class Pixel, unsigned int kDimension>
  void ExpectDirectParity(double low, double high, double relative = 0) {
    using Exact = itk::Image<double, kDimension>;
    ExpectParity<itk::CudaConvolutionImageFilter<itk::Image<Pixel, kDimension>, Exact>,
                 itk::ConvolutionImageFilter<Exact>>(low, high, relative);
  }

  Random random{11};
};
ON_BOTH_BACKENDS(ConvolutionFilters);

TEST_P(ConvolutionFilters, AgreeWithTheStockDirectFilter) {
  ExpectDirectParity<double, 3>(-100, 200, 1e-10);
  ExpectDirectParity<std::int32_t, 3>(-2e9, 2e9);
  ExpectDirectParity<double, 2>(-100, 200, 1e-10);
  ExpectDirectParity<std::uint8_t, 2>(0, 255);
  ExpectParity<itk::CudaConvolutionImageFilter<Volume3, itk::Image<double, 3>>,
               itk::ConvolutionImageFilter<itk::Image<double, 3>>>(-100, 200, 1e-5);
}

TEST_P(ConvolutionFilters, AgreeWithTheStockFftFilter) {
  using Exact = itk::Image<double, 3>;
  ExpectParity<itk::CudaFFTConvolutionImageFilter<Exact>, itk::FFTConvolutionImageFilter<Exact>>(-100, 200, 1e-10);
}

TEST_P(ConvolutionFilters, StreamingGivesTheWholeResultAtEveryBoundary) {
  const auto image = Noise<float, 3>({11, 12, 29}, 0, 1);
  const auto identity = Make<Ours>(image, ToItk<float, 3>({{}, {1}}));
  const auto kernel = Noise<float, 3>({3, 2, 6}, 0, 1);
  itk::PeriodicBoundaryCondition<Volume3> periodic;
  std::vector<double> before;
  for (const int boundary : {0, 1, 2}) {
    const auto whole = Make<Ours>(image, kernel);
    const auto piecewise = Make<Ours>(identity->GetOutput(), kernel);
    for (const auto& filter : {whole, piecewise}) {
      filter->SetMirrorBoundary(boundary == 1);
      if (boundary == 2) {
        filter->SetBoundaryCondition(&periodic);
      }
    }
    identity->GetOutput()->ReleaseData();
    const auto streamer = itk::StreamingImageFilter<Volume3, Volume3>::New();
    streamer->SetInput(piecewise->GetOutput());
    streamer->SetNumberOfStreamDivisions(6);
    streamer->Update();
    whole->Update();
    EXPECT_LE(LargestDifference(ValuesOf(*streamer->GetOutput()), ValuesOf(*whole->GetOutput())), 1e-5) << boundary;
    EXPECT_EQ(identity->GetOutput()->GetBufferedRegion().GetSize(2) < 29, boundary != 2);
    EXPECT_NE(std::exchange(before, ValuesOf(*whole->GetOutput())), ValuesOf(*whole->GetOutput()));
  }
}

TEST_P(ConvolutionFilters, RunAgainOnAChangeAndSayHow) {
  const auto filter = Make<Ours>(Noise<float, 3>({9, 8, 7}, 0, 1), Noise<float, 3>({3, 3, 3}, 0, 1));
  filter->Update();
  EXPECT_EQ(filter->GetMethodUsed(), ConvolutionMethod::Direct);
  filter->SetMethod(ConvolutionMethod::Fft);
  filter->Update();
  std::ostringstream printed;
  filter->Print(printed);
  EXPECT_THAT(printed.str(), testing::HasSubstr("MethodUsed: fft"));
  filter->Modified();
  filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) { filter->AbortGenerateDataOn(); });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
}

TEST_P(ConvolutionFilters, AZeroSumKernelCannotBeNormalised) {
  const auto filter = Make<Ours>(Noise<float, 3>({9, 8, 7}, 0, 1), Noise<float, 3>({3, 3, 3}, 0, 0));
  filter->NormalizeOn();
  EXPECT_THAT([&] { filter->Update(); },
              testing::ThrowsMessage<itk::ExceptionObject>(testing::HasSubstr("The kernel sums to zero")));
}

TEST_P(ConvolutionFilters, AUsersOwnBoundaryConditionRunsInTheStockClass) {
  struct Own : itk::ZeroFluxNeumannBoundaryCondition<Volume3> {
  } own;
  const auto filter = Make<Ours>(Noise<float, 3>({9, 8, 7}, 2, 2), Noise<float, 3>({3, 3, 3}, 1, 1));
  filter->SetBoundaryCondition(&own);
  if (GetParam() == Backend::Cuda) {
    EXPECT_THROW(filter->Update(), itk::ExceptionObject);
    return;
  }
  filter->Update();
  EXPECT_THAT(filter->GetFallbackReason(), testing::HasSubstr("boundary condition"));
  EXPECT_THAT(ValuesOf(*filter->GetOutput()), testing::Each(54));
}

}  // namespace
}  // namespace cudafilters::convolution_filters_test
